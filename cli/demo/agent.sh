#!/bin/sh
# The demo's agent. It knows each task by heart, where a real one would ask a model.
# shellcheck disable=SC2016 # It writes shell code, which must not be expanded here.
set -eu

prompt=$(cat)
title=$(printf '%s\n' "$prompt" | sed -n '1s/^# //p')

mentions() { printf '%s\n' "$prompt" | grep -q "$1"; }
rewrite() { sed "$1" "$2" > rewritten && mv rewritten "$2"; }
define() { echo "$1() { $2; }" > "lib/$1.sh"; }
expect() { echo "test \"\$($1 $2)\" = '$3'" > "tests/$1.sh"; }
use_new_name() { for file in $(git grep -lw total); do rewrite 's/subtotal/total/; s/total/subtotal/' "$file"; done; }

git config core.hooksPath /dev/null
message=$title
if mentions "Resolve its conflicts"; then
    rewrite '/^[<=>]\{7\}/d' README.md
    message="Keep both sections of the README"
elif mentions "fails the check once merged"; then
    use_new_name
    message="Use the new name in the receipt"
elif mentions "changes_requested"; then
    expect discount "200 10" 180
    message="Test discounts"
else
    case $title in
        "Rename total"*) use_new_name ;;
        "Print a receipt") define receipt 'echo "To pay: $(total "$1" "$2")"'; expect receipt "2 5" "To pay: 10" ;;
        *installation) echo 'To install it, copy lib/.' >> README.md ;;
        *usage) echo 'To use it, source the files in lib/.' >> README.md ;;
        "Show the currency")
            if ! mentions "^## Answers"; then
                exec chorus tasks ask "$CHORUS_TASK_ID" --claim-lock "$CHORUS_CLAIM_LOCK" --question "Euros or dollars?"
            fi
            define currency 'echo "$1 EUR"'; expect currency 5 "5 EUR" ;;
        "Add discounts") define discount 'echo $(($1 - $1 * $2 / 100))' ;;
        "Add tax") define tax 'echo $(($(subtotal "$1" "$2") * 120 / 100))'; expect tax "10 10" 120 ;;
        "Add shipping") define shipping 'echo $(($(subtotal "$1" "$2") + 5))'; expect shipping "2 5" 15 ;;
        "Add refunds") define refund 'receipt "-$1" "$2"'; expect refund "2 5" "To pay: -10" ;;
        "Add coupons") define coupon 'discount "$1" 25'; expect coupon 100 75 ;;
        "Round prices") define rounded 'currency $((($1 + 50) / 100))'; expect rounded 250 "3 EUR" ;;
        "Write the changelog") git log --first-parent --merges --format='- %s' > CHANGELOG.md ;;
    esac
fi
git add --all --force
git commit --quiet --message "$message"
echo "$message."
