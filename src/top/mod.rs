//! The `top` dialog: its event loop. `app` holds the state, `pane` the output, and `view` draws.

mod app;
mod pane;
mod rates;
mod view;

use app::App;
use ratatui::crossterm::event::{self, Event, KeyEvent, KeyEventKind};
use std::io;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Instant;
use tailcue::Store;

enum Input {
    Key(KeyEvent),
    Resize,
    /// A stop has finished, with this to report.
    Said(String),
    Quit,
}

pub fn run(store: Store) -> io::Result<()> {
    let (sender, inputs) = mpsc::channel();
    let on_signal = sender.clone();
    tailcue_process::on_termination(move |_| on_signal.send(Input::Quit).unwrap_or_default())?;
    // This also restores the terminal on a panic.
    let mut terminal = ratatui::try_init()?;
    let mut app = App::new(store, sender.clone());
    let result = thread::Builder::new().spawn(move || read_keys(&sender)).and_then(|_| {
        let mut changed = true;
        loop {
            if changed {
                terminal.draw(|frame| view::draw(frame, &mut app))?;
            }
            changed = true;
            match inputs.recv_timeout(app.next_refresh().saturating_duration_since(Instant::now())) {
                Ok(Input::Quit) => return Ok(()),
                Ok(Input::Key(key)) if app.press(key).is_break() => return Ok(()),
                Ok(Input::Key(_) | Input::Resize) => {}
                Ok(Input::Said(message)) => {
                    app.message = Some(message);
                    app.refresh();
                }
                Err(_) => changed = app.refresh(),
            }
        }
    });
    // After a hang-up there is no terminal to restore, and dropping `terminal` would try to say so.
    let _ = terminal.show_cursor().and(ratatui::try_restore());
    std::mem::forget(terminal);
    result
}

fn read_keys(sender: &Sender<Input>) {
    loop {
        let input = match event::read() {
            Ok(Event::Key(key)) if key.kind != KeyEventKind::Release => Input::Key(key),
            Ok(Event::Resize(..)) => Input::Resize,
            Ok(_) => continue,
            Err(_) => return sender.send(Input::Quit).unwrap_or_default(),
        };
        if sender.send(input).is_err() {
            return;
        }
    }
}
