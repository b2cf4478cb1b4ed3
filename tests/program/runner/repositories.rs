//! Repositories of every layout, and refs of every name.

use crate::{assert_has, workshop::Workshop};

on_each_store! {
    a_shallow_clone_of_one_branch_builds_on_a_blocker_from_elsewhere,
    a_base_may_be_any_ref,
    submodules_have_their_files,
    a_submodule_commit_that_no_one_else_has_fails_the_check,
    a_repository_may_have_any_layout,
    a_name_that_two_repositories_share_names_neither,
}

fn a_shallow_clone_of_one_branch_builds_on_a_blocker_from_elsewhere(shop: Workshop) {
    shop.add_origin();
    shop.agent(r#"commit "$title""#);
    let blocker = shop.create("blocker --base-repo shop");
    shop.drain("--push");
    shop.commit_file("later", "");
    shop.shell("git -C shop push -q origin main");
    for options in ["--push", ""] {
        shop.shell("rm -rf shop; git clone -q --depth 1 file://$HOME/origin.git shop");
        let task = shop.create(&format!("follower --base-repo shop --blocked-by {blocker}"));
        shop.drain(options);
        assert_eq!(shop.delivered_files(&task), "README blocker follower later");
    }
}

fn a_base_may_be_any_ref(shop: Workshop) {
    shop.shell(
        "cd shop; git checkout -qb \"é/\\$(x)'#\"; touch odd; git add .; git commit -qm odd; git tag -am v1 \
        v1; git branch chorus",
    );
    shop.shell("cd shop; git branch only-on-origin; git checkout -q main");
    shop.add_origin();
    shop.shell("cd shop; git branch -qD only-on-origin; git branch -qrD origin/only-on-origin");
    shop.agent("commit work");
    let hash = shop.shell("git -C shop rev-parse v1^{}");
    for options in ["", "--push"] {
        let names = ["\"é/$(x)'#\"", "v1", "origin/chorus", "refs/heads/chorus", "only-on-origin", &hash];
        let tasks = names.map(|name| shop.create(&format!("t --base-repo shop --base-branch {name}")));
        shop.drain(&format!("--jobs 3 {options}"));
        assert_eq!(tasks.each_ref().map(|task| shop.delivered_files(task)), ["README odd work"; 6]);
    }
}

fn submodules_have_their_files(shop: Workshop) {
    shop.shell(
        "add() { git -C $1 -c protocol.file.allow=always submodule -q add ../$2 \"$3\"; git -C $1 commit -qm $2; }
        for name in inner outer; do git init -q $name; touch $name/$name.c; git -C $name add .; git -C $name commit \
        -qm $name; done
        add outer inner inner; add shop outer 'third party'
        git -C shop -c protocol.file.allow=always submodule -q update --init --recursive",
    );
    let [reads, edits] = ["reads", "edits"].map(|title| shop.create(&format!("{title} --base-repo shop")));
    shop.agent(r#"commit work; [ "$title" = reads ] || echo precious > 'third party/outer.c'"#);
    let said = shop.drain("--workdir folders --check 'ls third*/outer.c third*/inner/inner.c'");
    assert_eq!([&reads, &edits].map(|task| shop.delivered_files(task)), [".gitmodules README third party work"; 2]);
    assert_has(&said, "changes to a submodule");
    assert_eq!(shop.shell("cat folders/*/kept-*/third*/outer.c; ls folders | wc -l"), "precious\n1");
}

fn a_submodule_commit_that_no_one_else_has_fails_the_check(shop: Workshop) {
    shop.shell(
        "git init -q part; git -C part commit -q --allow-empty -m first
        git -C shop -c protocol.file.allow=always submodule -q add ../part part; git -C shop commit -qm part",
    );
    let task = shop.create("t --base-repo shop --max-failures 1");
    shop.agent("git -C part commit -q --allow-empty -m private; commit work");
    shop.drain("--check true");
    assert_eq!(shop.last_run(&task)["state"], "crashed", "{}", shop.log(&task));
}

fn a_name_that_two_repositories_share_names_neither(shop: Workshop) {
    shop.shell("git clone -q shop other/shop; git -C other/shop remote remove origin");
    let task = shop.create("t --base-repo shop");
    shop.agent("commit work");
    assert_has(&shop.drain("--repo other/shop"), "could mean more than one --repo");
    assert!(shop.last_run(&task).is_null());
}

fn a_repository_may_have_any_layout(shop: Workshop) {
    shop.agent("test -e README; commit work");
    shop.shell("mv shop original; git -C original config uploadpack.allowFilter true");
    let layouts = [
        "git clone -q --bare original shop",
        "git -C original worktree add -q --detach ../shop",
        "git clone -q --separate-git-dir 'its \"git\" é' original shop",
        "git clone -q --shared original shop; git -C shop sparse-checkout set nothing",
        "git clone -q --filter=blob:none --no-checkout file://$HOME/original shop",
        "git init -q --object-format=sha256 shop; cd shop; touch README; git add .; git commit -qm first",
        "git clone -q original 'real place'; ln -s 'real place' shop",
    ];
    for layout in layouts {
        shop.shell(&format!("rm -rf shop; {layout}"));
        let task = shop.create("t --base-repo shop");
        shop.drain("--check 'test -e work'");
        assert_eq!(shop.delivered_files(&task), "README work", "{layout}");
    }
}
