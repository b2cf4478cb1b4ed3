//! `chorus demo` and `chorus board`.

use crate::{
    assert_has,
    support::{self, Home},
};

#[test]
fn the_demo_tells_its_story_and_leaves_nothing_behind() {
    let mut home = Home::new();
    home.variables.push(("TMPDIR", home.path().display().to_string()));
    home.variables.push(("PATH", std::env::var("PATH").unwrap()));
    let output = home.run("demo", b"");
    let story = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    for part in
        ["conflicts with main", "on top of main, the check", "You answer", "You ask for changes", "12 of 12 done."]
    {
        assert_has(&story, part);
    }
    assert_eq!((output.status.success(), story.matches(" Merge: ").count()), (true, 12));
    assert_eq!(std::fs::read_dir(home.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn the_board_link_works_once() {
    let home = Home::new();
    let _server = home.serve("");
    let link = home.ok("board");
    for status in [303, 401] {
        assert_eq!(support::http().get(link.trim()).send().await.unwrap().status(), status);
    }
}
