//! The agent reads what a person would see.

use crate::agent::{Heard, agent, agent_with};
use tailcue_session::{Cause, Simulation, Wake};
use tailcue_stream::{Options, State};

#[test]
fn the_first_line_says_what_happened_to_which_monitor() {
    let mut agent = Simulation::new(2, &Options::default(), Wake::Auto);
    agent.write(0, "1 failed in 0.1s\n").wait(2000);
    assert!(agent.last().starts_with("\"job 0\": now failing.\n"), "{}", agent.last());
    agent.end(0, Cause::Exit(0)).end(1, Cause::Exit(2)).wait(100);
    let expected = "\"job 1\": failed, Exit code 2; \"job 0\": Exited with code 0.\n";
    assert!(agent.last().starts_with(expected), "{}", agent.last());
}

#[test]
fn a_row_that_is_rewritten_before_delivery_has_its_last_text_and_its_neighbours_stay() {
    let mut agent = agent();
    agent.away = true;
    agent.write(0, "web: pulling\ndb: ERROR denied\n").wait(2000);
    agent.write(0, "\x1b[2A\x1b[2Kweb: pulled\n\x1b[1B").wait(2000).away = false;
    assert!(agent.wait(100).last().contains("<result>db: ERROR denied\nweb: pulled</result>"), "{}", agent.all());
}

#[test]
fn a_board_gives_its_screen_and_then_the_rows_that_changed() {
    let mut agent = agent();
    agent.write(0, "\x1b[?1049h\x1b[1;50r\x1b[H\x1b[2Jbuild  running\x1b[2;1Htests  running").wait(4000);
    assert!(agent.last().contains("<result>build  running\ntests  running</result>"), "{}", agent.all());
    agent.write(0, "\x1b[2;8HFAILED ").wait(4000);
    assert!(agent.last().contains("<result>tests  FAILED</result>"), "{}", agent.all());
}

#[test]
fn a_menu_is_given_as_it_stands_and_waits() {
    let question = "Is users created or renamed?";
    let by_frame =
        format!("\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[G{question}\n  create\n❯ rename\n  skip");
    for redraw in [by_frame.as_str(), "\x1b[2A\r \x1b[1B\r❯\x1b[1B"] {
        let mut agent = agent_with(Options { interactive: true, ..Options::default() });
        agent.write(0, &format!("\x1b[?25l{question}\n❯ create\n  rename\n  skip")).wait(3000);
        assert!(
            agent.all().contains(&format!("<result>{question}\n❯ create\n  rename\n  skip</result>")),
            "{}",
            agent.all()
        );
        agent.type_text(0, "\x1b[B").write(0, redraw).wait(3000);
        assert!(
            agent.last().contains(&format!("<result>{question}\n  create\n❯ rename\n  skip</result>")),
            "{}",
            agent.all()
        );
        assert_eq!((agent.wakes.len(), agent.state(0)), (2, Some(State::Waiting)));
    }
}

#[test]
fn a_long_menu_is_whole_after_each_key() {
    let menu = |selected: usize| {
        let choices = (0..14).map(|n| {
            format!("│  {} framework {}\n", if n == selected { '●' } else { '○' }, "abcdefghijklmn".split_at(n).1)
        });
        format!("◆  Select a framework:\n{}└\n", choices.collect::<String>())
    };
    let mut agent = agent_with(Options { interactive: true, ..Options::default() });
    agent.write(0, &menu(0)).wait(3000);
    for selected in 1..4 {
        agent.type_text(0, "\x1b[B").write(0, &format!("\x1b[16A\x1b[J{}", menu(selected))).wait(3000);
        assert!(menu(selected).lines().all(|line| agent.last().contains(line)), "{}", agent.last());
    }
}

#[test]
fn the_first_frame_of_several_bars_is_whole() {
    let mut agent = agent();
    agent.write(0, "\x1b[?25la: 0%\nb: 0%\nc: 0%");
    for percent in 1..9 {
        agent.wait(100).write(0, &format!("\x1b[2A\ra: {percent}%\nb: {percent}%\nc: {percent}%"));
    }
    assert_eq!(agent.wakes.len(), 1);
    assert_eq!(agent.last().matches('%').count(), 3, "{}", agent.last());
}

#[test]
fn a_row_that_is_drawn_again_and_again_is_given_once() {
    let mut agent = agent();
    agent.away = true;
    agent.write(0, "copying\n\nblob a done\n").wait(2000);
    for _ in 0..12 {
        agent.write(0, "\x1b[1A\x1b[Jblob a done\n").wait(100);
    }
    agent.wait(2000).away = false;
    assert!(agent.wait(100).last().contains("<result>copying\nblob a done</result>"), "{}", agent.all());
}

#[test]
fn a_long_jobs_digest_has_its_numbers_its_warnings_and_one_bar() {
    for epochs in [6, 300] {
        let mut agent = Simulation::new(1, &Options { only_at_end: true, ..Options::default() }, Wake::End);
        for epoch in 1..=epochs {
            for step in [0, 50, 100] {
                let bar = "█".repeat(step / 5);
                agent.write(0, &format!("\r{step:3}%|{bar:20}| {step}/100 [00:01<00:00, 80.1it/s]")).wait(700);
            }
            agent.write(0, &format!("\nepoch {epoch} loss={:.4}\n", 1.0 / f64::from(epoch)));
            if epoch == 3 {
                agent.write(0, "UserWarning: the scheduler stepped first\n");
            }
        }
        let all = agent.end(0, Cause::Exit(0)).wait(100).all();
        for wanted in ["epoch 1 loss=1.0000", &format!("epoch {epochs} loss="), "UserWarning"] {
            assert!(all.contains(wanted), "{all}");
        }
        assert!(all.matches("loss=").count() >= 6 && all.matches("%|").count() == 1, "{all}");
    }
}

#[test]
fn a_bare_tag_and_nodes_remark_on_our_own_variable_are_not_told() {
    let start = "[web] \n[web] (node:7) Warning: The 'NO_COLOR' env is ignored due to the 'FORCE_COLOR' env being set.\n\
                 [web] (Use `node --trace-warnings ...` to show where the warning was created)\n";
    for lines_before in [0, 20] {
        let mut agent = agent();
        let before: String = (0..lines_before).map(|n| format!("[api] step {n}\n")).collect();
        agent
            .write(0, &format!("{before}{start}[web]   Local: http://localhost:5173/\n"))
            .wait(3000)
            .write(0, start)
            .wait(9000);
        let all = agent.all();
        assert!(all.contains("5173") && !all.contains("node") && !all.contains("[web] \n"), "{all}");
        assert_eq!(agent.wakes.len(), 1, "{all}");
    }
}

#[test]
fn a_line_that_nodes_remark_runs_into_is_told() {
    let line =
        "  ✘ 3 cart › adds(node:7) Warning: The 'NO_COLOR' env is ignored due to the 'FORCE_COLOR' env being set.";
    assert!(agent().say(line).wait(3000).all().contains("cart › adds"));
}

#[test]
fn an_event_that_has_waited_says_how_old_it_is() {
    let mut agent = agent();
    assert!(!agent.say("ERROR disk full").wait(9000).last().contains(" ago"));
    agent.away = true;
    agent.say("FATAL no route").wait(40_000).away = false;
    assert!(agent.wait(100).last().contains("It came 39s ago.</summary>"), "{}", agent.last());
}

#[test]
fn a_checksum_that_is_ok_is_no_pass() {
    assert_eq!(agent().say("codecov: OK").wait(9000).state(0), None);
}
