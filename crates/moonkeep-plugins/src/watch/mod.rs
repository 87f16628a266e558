//! Signals when plugin folders or files have changed and come to rest.

mod targets;

use std::io;
use std::path::{self, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, Watcher as _};

use self::targets::{Impact, LOCK_FILE, Targets};

/// Changes that never pause are signalled after this many quiet periods all the same.
const MAX_PERIODS: u32 = 30;

/// What a [`Watcher`] is to watch.
///
/// ```
/// use std::time::Duration;
///
/// let home = tempfile::tempdir()?;
/// let (sender, changes) = std::sync::mpsc::channel();
/// let _watcher = moonkeep_plugins::Watch::new()
///     .path(home.path().join("plugins"))
///     .path(home.path().join("settings.json"))
///     .with_quiet_period(Duration::from_millis(50))
///     .start(move || sender.send(()).unwrap_or_default())?;
///
/// std::fs::create_dir_all(home.path().join("plugins/new"))?;
/// changes.recv_timeout(Duration::from_secs(30))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Watch {
    paths: Vec<PathBuf>,
    quiet_period: Duration,
}

impl Default for Watch {
    fn default() -> Self {
        Self::new()
    }
}

impl Watch {
    /// Nothing to watch yet.
    pub fn new() -> Self {
        Self { paths: Vec::new(), quiet_period: Duration::from_secs(1) }
    }

    /// Watches a file, or a folder and all below it. It may appear later, or be replaced.
    #[must_use]
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// How long nothing must change before the signal. The default is one second.
    #[must_use]
    pub fn with_quiet_period(self, quiet_period: Duration) -> Self {
        Self { quiet_period, ..self }
    }

    /// Calls `changed` on a thread of its own, once for each burst of changes from now on.
    ///
    /// Calls never overlap. Reading gives none, and neither do staging and backup folders or `.git`.
    /// A file `.lock` directly in a watched folder delays the call, by at most 30 quiet periods.
    /// The system does not say who wrote a file, so to skip your own writes, compare the
    /// [`Fingerprint`](crate::Fingerprint) with the last one that you saw.
    ///
    /// # Errors
    /// The system has no watches left, or cannot watch this file system.
    pub fn start(self, changed: impl FnMut() + Send + 'static) -> io::Result<Watcher> {
        let paths = self.paths.iter().map(path::absolute).collect::<io::Result<Vec<_>>>()?;
        let (sender, inbox) = mpsc::channel();
        let armed = Armed::new(&paths, &sender).map_err(io::Error::other)?;
        let worker =
            Worker { paths, quiet_period: self.quiet_period, sender: sender.clone(), armed };
        let thread = thread::Builder::new()
            .name("moonkeep-watch".into())
            .spawn(move || worker.run(&inbox, changed))?;
        Ok(Watcher { sender, thread: Some(thread) })
    }
}

/// A running [`Watch`]. Dropping it stops the signals, and waits for one that is being handled.
#[derive(Debug)]
#[must_use = "dropping a watcher stops it"]
pub struct Watcher {
    sender: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // Either fails only if the callback panicked, which has been reported.
        let _ = self.sender.send(Message::Stop);
        // The callback may hold the last reference to whatever owns this watcher.
        if let Some(worker) =
            self.thread.take().filter(|it| it.thread().id() != thread::current().id())
        {
            let _ = worker.join();
        }
    }
}

enum Message {
    Event(Event),
    Stop,
}

/// The system's watches for the folders as they were at one moment.
struct Armed {
    targets: Targets,
    _watcher: Option<RecommendedWatcher>,
}

impl Armed {
    fn new(paths: &[PathBuf], sender: &Sender<Message>) -> notify::Result<Self> {
        // A folder may come or go between the look and the watch, so look again afterwards.
        let mut attempts = 0..5;
        loop {
            let targets = Targets::resolve(paths);
            let watches = targets.watches();
            let mut watcher = Self::watcher(sender.clone())?;
            let result = watches
                .iter()
                .try_for_each(|(folder, mode)| watcher.watch(folder, *mode).or_else(excuse));
            let is_settled = result.is_ok() && Targets::resolve(paths).watches() == watches;
            if is_settled || attempts.next().is_none() {
                return result.map(|()| Self { targets, _watcher: Some(watcher) });
            }
        }
    }

    fn watcher(sender: Sender<Message>) -> notify::Result<RecommendedWatcher> {
        let forward = move |event| match event {
            Ok(event) => sender.send(Message::Event(event)).unwrap_or_default(),
            Err(error) => log::warn!("some changes to plugins may go unnoticed: {error}"),
        };
        RecommendedWatcher::new(forward, Config::default().with_event_kinds(EventKindMask::CORE))
    }
}

/// A folder that this user may not read must not keep the others from being watched.
fn excuse(error: notify::Error) -> notify::Result<()> {
    match &error.kind {
        notify::ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
            log::warn!("a folder is not watched: {error}");
            Ok(())
        }
        _ => Err(error),
    }
}

struct Worker {
    paths: Vec<PathBuf>,
    quiet_period: Duration,
    sender: Sender<Message>,
    armed: Armed,
}

impl Worker {
    fn run(mut self, inbox: &Receiver<Message>, mut changed: impl FnMut()) {
        // The first and the latest change that have not been signalled.
        let mut burst: Option<(Instant, Instant)> = None;
        loop {
            let wait = burst.map_or(Duration::MAX, |(first, latest)| {
                self.quiet_period.saturating_sub(latest.elapsed()).min(self.patience(first))
            });
            match inbox.recv_timeout(wait) {
                Ok(Message::Event(event)) => {
                    let impact = self.armed.targets.impact(&event);
                    if impact == Impact::Structure {
                        self.rearm();
                    }
                    if impact > Impact::None {
                        let now = Instant::now();
                        burst = Some((burst.map_or(now, |(first, _)| first), now));
                    }
                }
                Err(RecvTimeoutError::Timeout) if self.is_held_back(burst) => {
                    burst = burst.map(|(first, _)| (first, Instant::now()));
                }
                Err(RecvTimeoutError::Timeout) => {
                    burst = None;
                    // Picks up new links to folders. It comes first, so that whatever the watches
                    // missed is older than the signal.
                    self.rearm();
                    changed();
                }
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// How much longer a burst that began at `first` may go unsignalled.
    fn patience(&self, first: Instant) -> Duration {
        self.quiet_period.saturating_mul(MAX_PERIODS).saturating_sub(first.elapsed())
    }

    /// Whether a writer says that it has not finished, and there is still time to wait for it.
    fn is_held_back(&self, burst: Option<(Instant, Instant)>) -> bool {
        burst.is_some_and(|(first, _)| !self.patience(first).is_zero())
            && self.paths.iter().any(|path| path.join(LOCK_FILE).exists())
    }

    /// A signal follows each call, so nothing that happens meanwhile is missed.
    fn rearm(&mut self) {
        // On Windows, a watch can keep a deleted folder from going. Elsewhere the old watches stay
        // until the new ones work.
        if cfg!(windows) {
            self.armed._watcher = None;
        }
        match Armed::new(&self.paths, &self.sender) {
            Ok(armed) => self.armed = armed,
            Err(error) => log::warn!("changes in new plugin folders may go unnoticed: {error}"),
        }
    }
}
