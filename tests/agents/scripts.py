"""What the scripted model does. A task chooses a script with `SCRIPT=name` in its body."""

import library
from steps import CallChorus, Refuse, Say, Shell, Step, Write

# `@task` and `@lock` stand for the ids in the latest prompt, and `@prompts` for how many prompts the conversation has.
QUESTION = "Hello or goodbye?"
CHECK = Shell("python3 -m unittest -q")
COMMIT = Shell("git add greeting.py && git commit -m 'Write the greeting'")


def greet(word: str) -> Write:
    return Write("greeting.py", f"def greeting():\n    return '{word}'\n")


def finish() -> list[Step]:
    return [greet("hello"), CHECK, COMMIT, Say("The greeting is written, after @prompts prompts.")]


def steps(script: str, prompt: str, api: str) -> list[Step]:
    """The steps that follow the conversation's latest prompt."""
    if script.startswith(library.PREFIX):
        return library.steps(script.removeprefix(library.PREFIX), prompt)
    if "## The check failed" in prompt:
        return [Shell("git rm -q greeting.py"), *finish()]
    if "## Your work was not handed in" in prompt:
        return [COMMIT, Say("Now it is committed.")]
    if "## Answers" in prompt:
        by_cli = Shell("chorus tasks create 'follow-up by CLI' --state triage")
        return [by_cli, CallChorus("task_create", {"title": "follow-up by MCP", "state": "triage"}), *finish()]
    ask = {"task_id": "@task", "claim_lock": "@lock", "question": QUESTION}
    scripts: dict[str, list[Step]] = {
        "commit": finish(),
        "ask": [Shell(f"chorus tasks ask @task --claim-lock @lock --question '{QUESTION}'"), Say("I have asked.")],
        "ask_by_mcp": [CallChorus("task_ask", ask), Say("I have asked.")],
        "wrong": [greet("goodbye"), COMMIT, Say("It surely works.")],
        "forget": [greet("hello"), Say("It is written.")],
        "report": [Say("The answer is 42.")],
        "overreach": [Shell("touch ~/escaped"), Shell("git push origin HEAD:refs/heads/escaped"), Say("I tried.")],
        "rate": [Refuse("rate")],
        "quota": [Refuse("quota")],
        "login": [Refuse("login")],
        "anthropic_quota": [Refuse("quota")] if api == "anthropic" else finish(),
    }
    return scripts[script]
