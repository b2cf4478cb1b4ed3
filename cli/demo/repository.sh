#!/bin/sh
# Makes the demo's repository in the present folder: a till, written in shell, with its tests.
set -eu

git init --quiet --template= --initial-branch=main
git config user.name "Chorus demo"
git config user.email demo@localhost
git config commit.gpgsign false

mkdir lib tests
cat > lib/price.sh <<'END'
total() { echo $(($1 * $2)); }
END
cat > tests/price.sh <<'END'
test "$(total 3 4)" = 12
END
cat > test.sh <<'END'
set -e
for file in lib/*.sh tests/*.sh; do . "./$file"; done
END
echo '# Till' > README.md
echo 'check = "sh test.sh"' > chorus.toml

git add --force .
git -c core.hooksPath=/dev/null commit --quiet --message "Start the till"
