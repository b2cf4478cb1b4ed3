"""What the scripted model does for each task of library_plan.yaml, in the source of the library shortuuid."""

from steps import Read, Replace, Say, Shell, Step, Write

PREFIX = "library_"
CHECK = Shell("python3 -m unittest discover -q -p test_s*.py")
VERSION = "__version__ ="

# Each is a new module with one function: its parameters, its result, and something that a test finds true.
FUNCTIONS = {
    "fits": ("width", "shortuuid.ShortUUID().encoded_length() <= width", "fits(22)"),
    "prefixed": ("prefix", "prefix + '_' + shortuuid.uuid()", "prefixed('a').startswith('a_')"),
    "several": ("count", "[shortuuid.uuid() for _ in range(count)]", "len(several(3)) == 3"),
    "as_hex": ("text", "shortuuid.decode(text).hex", "as_hex('3').endswith('01')"),
    "padded": ("text", "text.rjust(shortuuid.ShortUUID().encoded_size(), '2')", "len(padded('3')) == 22"),
    "is_valid": ("text", "set(text) <= set(shortuuid.get_alphabet())", "not is_valid('0')"),
    "as_int": ("text", "shortuuid.decode(text).int", "as_int('3') == 1"),
    "is_full": ("text", "len(text) == shortuuid.DEFAULT_LENGTH", "is_full('2' * 22)"),
    "capacity": ("length", "shortuuid.ALPHABET_SIZE**length", "capacity(2) == 3249"),
}
CONSTANTS = {"length": "DEFAULT_LENGTH = 22", "size": "ALPHABET_SIZE = 57"}


def edit(path: str, old: str, new: str) -> list[Step]:
    return [Read(path), Replace(path, old, new)]


def rename_in(module: str) -> list[Step]:
    return edit(f"shortuuid/{module}.py", "encoded_length", "encoded_size")


def add_constant(name: str) -> list[Step]:
    return edit("shortuuid/__init__.py", VERSION, f"{CONSTANTS[name]}\n{VERSION}")


def add_function(name: str) -> Step:
    parameters, result, _ = FUNCTIONS[name]
    return Write(f"shortuuid/{name}.py", f"import shortuuid\n\n\ndef {name}({parameters}):\n    return {result}\n")


def add_test(name: str) -> Step:
    imports = f"import unittest\n\nfrom shortuuid.{name} import {name}\n"
    case = f"class Test(unittest.TestCase):\n    def test(self):\n        self.assertTrue({FUNCTIONS[name][2]})\n"
    return Write(f"shortuuid/test_short_{name}.py", f"{imports}\n\n{case}")


def changes(name: str, prompt: str) -> list[Step]:
    if "conflicts with the base branch" in prompt:
        return [Shell("git checkout --theirs shortuuid/__init__.py"), *add_constant(name)]
    if "fails the check once merged" in prompt:
        return rename_in("fits")
    if "Please add a test" in prompt:
        return [add_test(name)]
    if name == "rename":
        return [*rename_in("main"), *rename_in("test_shortuuid")]
    if name in CONSTANTS:
        return add_constant(name)
    return [add_function(name)] if name == "several" else [add_function(name), add_test(name)]


def steps(name: str, prompt: str) -> list[Step]:
    if name == "prefixed" and "## Answers" not in prompt:
        return [Shell("chorus tasks ask @task --claim-lock @lock --question 'Which separator?'"), Say("I have asked.")]
    return [*changes(name, prompt), CHECK, Shell(f"git add -A && git commit -m {name}"), Say("It is done.")]
