//! Cases that need programs which `cargo test` can't count on.

use crate::{assert_has, eventually, workshop::Workshop};

on_each_store! {
    #[ignore = "it needs git-lfs"]
    large_files_are_there_and_are_pushed,
    #[ignore = "it needs ssh-keygen"]
    commits_are_signed_if_the_repository_signs_and_need_no_identity,
    #[ignore = "it needs the `script` of Linux"]
    nothing_can_prompt_on_the_runners_terminal,
}

fn large_files_are_there_and_are_pushed(shop: Workshop) {
    shop.shell("git lfs install --skip-repo; cd shop; git lfs track '*.bin'");
    shop.commit_file("old.bin", "old content");
    shop.add_origin();
    shop.shell("cd shop; git remote set-url origin file://$HOME/origin.git; git lfs push --all origin");
    let task = shop.create("t --base-repo shop");
    shop.agent("grep -q content old.bin; echo new content > new.bin; commit work");
    shop.drain("--push --check 'cat *.bin | grep -c content | grep -q 2'");
    let branch = shop.last_delivery(&task)["branch"].take();
    assert_eq!(
        shop.shell(&format!("git clone -q -b {branch} file://$HOME/origin.git fresh; cat fresh/new.bin")),
        "new content"
    );
    assert_has(&shop.shell(&format!("git -C shop show {branch}:new.bin")), "oid sha256:");
}

fn commits_are_signed_if_the_repository_signs_and_need_no_identity(shop: Workshop) {
    shop.shell("printf '[user]\\nuseConfigOnly = true\\n' > .gitconfig; ssh-keygen -q -t ed25519 -N '' -f key");
    shop.shell(
        "cd shop; git config gpg.format ssh; git config commit.gpgsign true; git config user.signingkey ~/missing",
    );
    shop.agent("commit work");
    assert_has(&shop.home.fails("work --repo shop -- agent"), "signs its commits, and that fails");
    shop.shell("git -C shop config user.signingkey ~/key");
    let task = shop.create("t --base-repo shop");
    shop.drain("");
    let commit = shop.shell(&format!("git -C shop cat-file commit {}", shop.last_delivery(&task)["head"]));
    assert!(commit.contains("author Chorus") && commit.contains("SSH SIGNATURE"), "{commit}");
}

fn nothing_can_prompt_on_the_runners_terminal(shop: Workshop) {
    shop.agent("if read -r passphrase < /dev/tty; then exit 1; fi");
    let task = shop.create("t");
    // `script` gives the runner a terminal.
    shop.shell("sleep 60 | script -qec 'chorus work --until-idle -- agent' /dev/null >/dev/null 2>&1 &");
    eventually(|| shop.last_run(&task)["state"] == "completed");
}
