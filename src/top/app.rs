//! What `top` knows, and what each key does.

use super::Input;
use super::pane::Pane;
use super::rates::Rates;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::ops::ControlFlow;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};
use tailcue::{Store, Task};
use tailcue_stream::Pattern;

/// How often to look for news: briskly while the selected monitor prints, else rarely.
const BRISK: Duration = Duration::from_millis(200);
const RESTING: Duration = Duration::from_secs(1);
const REST_AFTER: Duration = Duration::from_secs(3);
const SIDEWAYS: u16 = 20;

pub enum Mode {
    Browsing,
    /// A search is being typed.
    Typing(String),
    /// It holds the monitor that was asked about, since the list may move before the answer.
    ConfirmingStop(Box<Task>),
}

pub struct App {
    pub tasks: Vec<Task>,
    pub rates: Rates,
    /// The selected monitor's output.
    pub pane: Option<Pane>,
    pub mode: Mode,
    pub message: Option<String>,
    pub search: Option<Pattern>,
    store: Store,
    inputs: Sender<Input>,
    list_revision: Option<u128>,
    refreshed: Instant,
    output_seen: Instant,
}

impl App {
    pub(super) fn new(store: Store, inputs: Sender<Input>) -> Self {
        let now = Instant::now();
        let mut app = App {
            tasks: Vec::new(),
            rates: Rates::default(),
            pane: None,
            mode: Mode::Browsing,
            message: None,
            search: None,
            store,
            inputs,
            list_revision: None,
            refreshed: now,
            output_seen: now,
        };
        app.refresh();
        app
    }

    /// The selected monitor's place in the list.
    pub fn selected(&self) -> Option<usize> {
        self.tasks.iter().position(|task| self.pane.as_ref().is_some_and(|pane| pane.id == task.task_id))
    }

    pub fn next_refresh(&self) -> Instant {
        self.refreshed + if self.output_seen.elapsed() < REST_AFTER { BRISK } else { RESTING }
    }

    /// Looks for news, and says whether the screen may need drawing again.
    pub fn refresh(&mut self) -> bool {
        self.refreshed = Instant::now();
        let revision = Some(self.store.list_revision());
        if std::mem::replace(&mut self.list_revision, revision) != revision {
            self.tasks = self.store.all_tasks_given(std::mem::take(&mut self.tasks));
        } else {
            self.store.update_running(&mut self.tasks);
        }
        self.rates.sample(&self.tasks, self.refreshed);
        if self.selected().is_none() {
            self.select(0);
        }
        if self.pane.as_mut().is_some_and(Pane::refresh) {
            self.output_seen = self.refreshed;
        }
        // Ages move, so any list needs drawing.
        !self.tasks.is_empty() || self.pane.take().is_some()
    }

    pub fn press(&mut self, key: KeyEvent) -> ControlFlow<()> {
        self.message = None;
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return if key.code == KeyCode::Char('c') { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        }
        match (std::mem::replace(&mut self.mode, Mode::Browsing), key.code) {
            (Mode::ConfirmingStop(task), KeyCode::Char('y' | 'Y')) => self.stop(*task),
            (Mode::ConfirmingStop(_), _) | (Mode::Typing(_), KeyCode::Esc) => {}
            (Mode::Typing(text), KeyCode::Enter) => {
                self.search = Pattern::ignoring_case(&text).ok().filter(|_| !text.is_empty());
                self.pane.iter_mut().for_each(|pane| pane.found = None);
                self.find(true);
            }
            (Mode::Typing(mut text), code) => {
                match code {
                    KeyCode::Char(c) => text.push(c),
                    KeyCode::Backspace => drop(text.pop()),
                    _ => {}
                }
                self.mode = Mode::Typing(text);
            }
            (Mode::Browsing, KeyCode::Char('q') | KeyCode::Esc) => return ControlFlow::Break(()),
            (Mode::Browsing, code) => self.browse(code),
        }
        ControlFlow::Continue(())
    }

    fn browse(&mut self, code: KeyCode) {
        let (Some(at), Some(pane)) = (self.selected(), &mut self.pane) else { return };
        let page = pane.height().saturating_sub(1).max(1);
        match code {
            KeyCode::Up | KeyCode::Char('k') if at > 0 => self.select(at - 1),
            KeyCode::Down | KeyCode::Char('j') => self.select(at + 1),
            KeyCode::PageUp | KeyCode::Char('b') => pane.scroll_up(page),
            KeyCode::PageDown | KeyCode::Char(' ') => pane.scroll_down(page),
            KeyCode::Home | KeyCode::Char('g') => pane.scroll_to_start(),
            KeyCode::End | KeyCode::Char('G') => pane.show(None),
            KeyCode::Left | KeyCode::Char('h') => pane.shift = pane.shift.saturating_sub(SIDEWAYS),
            KeyCode::Right | KeyCode::Char('l') => pane.shift = pane.shift.saturating_add(SIDEWAYS),
            KeyCode::Char('/') => self.mode = Mode::Typing(String::new()),
            KeyCode::Char('n') => self.find(true),
            KeyCode::Char('N') => self.find(false),
            KeyCode::Char('s' | 'x') if self.tasks[at].ending.is_some() => {
                self.message = Some("It has already ended.".into())
            }
            KeyCode::Char('s' | 'x') => self.mode = Mode::ConfirmingStop(self.tasks[at].clone().into()),
            _ => {}
        }
    }

    fn select(&mut self, at: usize) {
        if let Some(task) = self.tasks.get(at) {
            self.pane = Some(Pane::new(&self.store, task.task_id));
        }
    }

    fn find(&mut self, older: bool) {
        if let (Some(pattern), Some(pane)) = (&self.search, &mut self.pane)
            && !pane.search(pattern, older)
        {
            self.message = Some(if pane.found.is_some() { "No more matches." } else { "No match." }.into());
        }
    }

    /// On a thread, since an owner that does not answer must not freeze the screen.
    fn stop(&mut self, task: Task) {
        let (store, inputs) = (self.store.clone(), self.inputs.clone());
        let stop = move || {
            let said = store
                .stop(&task)
                .map_or_else(|error| format!("Its owner does not answer: {error}"), |_| "Stopped.".into());
            inputs.send(Input::Said(said)).unwrap_or_default();
        };
        self.message = Some(
            std::thread::Builder::new().spawn(stop).map_or_else(|error| error.to_string(), |_| "Stopping…".into()),
        );
    }
}
