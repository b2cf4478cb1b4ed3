# shellcheck shell=bash
# What the scripts here share: settings that can only lead to the emulator, and the pinned tools.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

while read -r name; do unset "$name"; done < <(compgen -e AWS_)
port=${EMULATOR_PORT:-4566}
export AWS_ENDPOINT_URL=http://127.0.0.1:$port AWS_EC2_METADATA_DISABLED=true
export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null SAM_CLI_TELEMETRY=0
export NO_PROXY=127.0.0.1,localhost${NO_PROXY:+,$NO_PROXY} no_proxy=127.0.0.1,localhost${no_proxy:+,$no_proxy}

tools=$PWD/target/localstack
state=$tools/$port
stack=${STACK:-chorus}
export PATH=$tools/deploy/bin:$PATH
mkdir -p "$state"

say() { echo "$*" >&2; }

# CHORUS_PROGRAM saves building it again.
chorus() {
    if [[ -n ${CHORUS_PROGRAM:-} ]]; then "$CHORUS_PROGRAM" "$@"; else cargo run --quiet -- "$@"; fi
}

# Runs a command, and shows its output only if it fails.
quietly() {
    "$@" >"$state/last.log" 2>&1 || { cat "$state/last.log" >&2; return 1; }
}

# Two environments, because their botocore pins conflict.
install_tools() {
    local wanted=localstack/requirements-$1.txt folder=$tools/$1
    cmp -s "$wanted" "$folder/installed.txt" && return
    say "Installing the $1 tools"
    python3 -m venv --clear "$folder"
    quietly "$folder/bin/pip" install --requirement "$wanted" || return
    cp "$wanted" "$folder/installed.txt"
}

build_zips() {
    install_tools deploy
    say "Building the zips"
    cargo lambda build --locked --profile lambda --output-format zip --package chorus-functions >&2
}

emulator_is_up() {
    curl --silent --fail --max-time 5 --output /dev/null "$AWS_ENDPOINT_URL/_localstack/health"
}

stack_output() {
    curl --silent --fail --aws-sigv4 "aws:amz:$AWS_REGION:cloudformation" --user test:test "$AWS_ENDPOINT_URL" \
        --data "Action=DescribeStacks&Version=2010-05-15&StackName=$stack" |
        tr -d ' \n' | sed -n "s|.*<OutputKey>$1</OutputKey><OutputValue>\([^<]*\)<.*|\1|p"
}

# Arguments are parameter overrides.
deploy() {
    local architecture=x86_64
    [[ $(uname -m) == x86_64 ]] || architecture=arm64
    # The bucket that SAM would make refuses plain HTTP, which is all that the emulator speaks.
    curl --silent --output /dev/null --aws-sigv4 "aws:amz:$AWS_REGION:s3" --user test:test --request PUT "$AWS_ENDPOINT_URL/chorus-zips"
    quietly sam deploy --template-file infra/template.yaml --stack-name "$stack" --s3-bucket chorus-zips --capabilities CAPABILITY_IAM \
        --no-fail-on-empty-changeset --no-progressbar --parameter-overrides "Architecture=$architecture" AllowPrivateWebhooks=true "$@"
}
