//! Typing into a command, and interrupting its reader.

use std::io::ErrorKind;
use std::time::Instant;

use rustix::process::Signal;
use tailcue_process::{Activity, Exit};

use crate::support::{Run, TIMEOUT, gist, signal, works};

trials![
    each_line_ending_answers_one_prompt,
    a_raw_reader_gets_keys_at_once,
    the_terminal_controls_the_command,
    a_wrapped_command_reads_the_terminal,
    input_that_cannot_arrive_is_an_error,
    an_interactive_command_is_swept,
    an_interrupt_ends_one_wait_and_stops_nothing,
];

fn interactive(script: &str) -> Run {
    Run::with(script, |spec| spec.interactive = true)
}

fn answer(run: &mut Run, prompt: &str, text: &str) {
    run.read_until(prompt);
    run.child.input().unwrap().write(text.as_bytes()).unwrap();
}

fn each_line_ending_answers_one_prompt() {
    let mut run = interactive("for n in 1 2 3 4; do read -p \"$n? \" a; all+=$a,; done; echo $all");
    for (prompt, text) in [("1? ", "a\n"), ("2? ", "b\r"), ("3? ", "c\r\n"), ("4? ", "d\x1a\x13\x7f\x7f\n")] {
        answer(&mut run, prompt, text);
    }
    run.finish();
    assert!(run.text.starts_with("1? a\r\n2? b\r\n") && run.text.ends_with("a,b,c,d,\r\n"), "{:?}", run.text);
}

fn a_raw_reader_gets_keys_at_once() {
    if works("python3 -c ''") {
        let code = "import os, tty; print(input('name? ') * 2); tty.setraw(0); print('raw'); print(os.read(0, 1), os.read(0, 1))";
        let mut run = interactive(&format!("python3 -c \"{code}\""));
        answer(&mut run, "name? ", "ab\n");
        answer(&mut run, "abab\r\nraw", "r\n");
        run.read_until(r"b'r' b'\r'");
    }
}

fn the_terminal_controls_the_command() {
    let mut run = interactive("read -p 'key? ' a </dev/tty; echo got $a; exec sleep 60");
    answer(&mut run, "key? ", "x\n");
    answer(&mut run, "got x", "\x03");
    assert_eq!(gist(run.finish()), (Exit::Signal(2), 0, false));
}

fn a_wrapped_command_reads_the_terminal() {
    for wrapper in ["cd / && exec env -i \"$@\"", "exec setsid -w \"$@\""] {
        let mut run = Run::with("[ -t 0 ] && read -p 'go? ' a; echo got $a", |spec| {
            spec.wrapper = ["/bin/sh", "-c", wrapper, "sh"].map(Into::into).into();
            spec.interactive = true;
        });
        answer(&mut run, "go? ", "yes\n");
        run.read_until("got yes");
    }
}

fn input_that_cannot_arrive_is_an_error() {
    assert!(Run::with("true", |spec| (spec.tty, spec.keep_stdin) = (true, true)).child.input().is_none());
    let mut run = interactive("read; stty raw -echo; echo deaf; sleep 60");
    let input = run.child.input().unwrap();
    assert_eq!(input.write(&[b'x'; 5000]).unwrap_err().kind(), ErrorKind::InvalidInput);
    input.write(b"\n").unwrap();
    run.read_until("deaf");
    assert_eq!(input.write(&vec![b'x'; 1 << 20]).unwrap_err().kind(), ErrorKind::WouldBlock);
    run.stop();
    assert_eq!(input.write(b"x").unwrap_err().kind(), ErrorKind::BrokenPipe);
}

fn an_interactive_command_is_swept() {
    let mut run = interactive("setsid sh -c 'echo up; exec sleep 60' & read");
    run.read_until("up");
    assert_eq!(gist(run.stop()), (Exit::Signal(15), 1, true));
    assert_eq!(run.processes(), [0_u32; 0]);

    let mut run = interactive("(trap '' HUP; echo up; sleep 60) & read");
    run.read_until("up");
    signal(run.child.root_id(), Signal::KILL);
    assert_eq!(run.finish().exit, Exit::Lost);
    assert_eq!(run.processes(), [0_u32; 0]);
}

fn an_interrupt_ends_one_wait_and_stops_nothing() {
    let mut run = interactive("read; echo done");
    let (stopper, started) = (run.stopper.clone(), Instant::now());
    (0..100_000).for_each(|_| stopper.interrupt());
    assert_eq!(run.child.next(&mut [0; 64], Some(TIMEOUT)), Activity::Quiet);
    std::thread::spawn(move || {
        std::thread::sleep(TIMEOUT / 400);
        stopper.interrupt();
    });
    assert_eq!(run.child.next(&mut [0; 64], Some(TIMEOUT)), Activity::Quiet);
    assert!(started.elapsed() < TIMEOUT);
    answer(&mut run, "", "\n");
    assert_eq!(gist(run.finish()), (Exit::Code(0), 0, false));
}
