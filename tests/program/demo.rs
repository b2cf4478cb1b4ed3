//! `chorus demo` and `chorus board`.

use crate::{
    assert_has,
    support::{self, Home},
};

#[test]
fn the_demo_tells_its_story_and_leaves_nothing_behind() {
    let mut home = Home::new();
    home.variables.push(("TMPDIR", home.path().display().to_string()));
    let story = home.ok("demo");
    ["has died", "is reclaimed", " asks ", " answers ", "All 8 tasks are done, in 10 attempts."]
        .iter()
        .for_each(|part| assert_has(&story, part));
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
