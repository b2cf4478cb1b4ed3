# Try it:  chorus plans apply examples/plan.yaml --dry-run
name: passkey-login
tasks:
  - key: design
    title: Write the design for passkey sign-in
    body: |
      Cover registration, sign-in and account recovery.
      Passwords must keep working for accounts that have no passkey.
    expects: report
    done_when: approved # someone other than its author has to approve it
    priority: 10

  - key: schema
    title: Add the credentials table and its migration
    base_repo: acme/shop
    expects: pr
    done_when: merged
    blocked_by:
      - blocker_task_id: design
        must_succeed: true # a cancelled design starts nothing

  - key: register
    title: Add the passkey registration endpoints
    base_repo: acme/shop
    expects: pr
    blocked_by: schema

  - key: sign-in
    title: Add the passkey sign-in endpoints
    base_repo: acme/shop
    expects: pr
    blocked_by: schema

  - key: screens
    title: Build the sign-in and settings screens
    base_repo: acme/shop-web
    expects: pr
    blocked_by: design

  - key: browser-tests
    title: Test both flows with a virtual authenticator
    base_repo: acme/shop-web
    max_runtime_seconds: 1h
    blocked_by: [register, sign-in, screens]

  - key: help-page
    title: Write the help page on passkeys
    expects: report
    blocked_by: screens

  - key: roll-out
    title: Turn passkeys on for 5% of accounts
    max_failures: 1
    blocked_by:
      - browser-tests
      - help-page
      - external: { system: jira, id: SEC-412, state: open }
