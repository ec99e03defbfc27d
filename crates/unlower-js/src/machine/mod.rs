//! The abstract interpreter.
//!
//! It walks the syntax tree and computes what is known, as an engine would. What depends on run time is an
//! [`Unknown`](value::Unknown), and a test on one takes both sides ([`branch`]). Most of the standard library, the
//! browser and WebGPU are JavaScript that it follows like the app's own (`src/prelude`), so they treat unknowns alike.

pub mod branch;
pub mod call;
mod class;
pub mod coroutine;
mod describe;
mod escape;
mod expression;
pub mod heap;
pub mod holes;
pub mod iteration;
pub mod jobs;
mod journal;
mod loops;
pub mod memory;
pub mod modules;
mod operators;
mod pattern;
mod properties;
pub mod record;
pub mod scope;
mod statement;
pub mod stores;
mod typescript;
mod unreached;
pub mod utf16;
pub mod value;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use self::value::{Id, Text, Value};
use crate::limits::{BYTES_PER_STEP, MAX_EVALUATION_DEPTH, MAX_LIMITATIONS, MAX_STEPS};
use crate::source::{Location, Sources};

/// How evaluation leaves an expression or a statement early.
#[derive(Clone, Debug)]
pub enum Exit {
    Throw(Value),
    Return(Value),
    Break(Option<Text>),
    Continue(Option<Text>),
    Suspend(coroutine::Pause, Value),
    /// An optional chain has met `null` or `undefined`.
    Skip,
    /// A limit is reached, or the analysis has to start again.
    Stop,
}

pub type Flow<T = Value> = Result<T, Exit>;

/// What one attempt passes on to the next.
#[derive(Default)]
pub struct Lessons {
    /// Loops and scheduling calls that have turned out not to end.
    pub endless: HashSet<Location>,
    pub steps: u64,
    pub may_restart: bool,
}

pub struct Machine<'s, 'a> {
    pub sources: &'s mut Sources<'a>,
    pub lessons: Lessons,
    pub wants_restart: bool,
    pub heap: heap::Heap<'a>,
    pub holes: holes::Holes,
    pub recording: record::Recording,
    pub circumstances: branch::Circumstances,
    pub jobs: jobs::Jobs,
    pub realms: Vec<modules::Realm>,
    /// The realm of the app's code that runs.
    pub realm: usize,
    /// The call or assignment of the app that is being evaluated.
    pub at: Option<Location>,
    /// What the prelude gives the interpreter.
    pub hooks: Id,
    pub libraries: IndexSet<&'static str>,
    pub patterns: HashMap<(Text, Text), Option<std::rc::Rc<regex_lite::Regex>>>,
    /// The content of each `blob:` address.
    pub blobs: HashMap<Text, Text>,
    limitations: IndexSet<String>,
    journals: Vec<journal::Journal>,
    /// Objects that only some courses of the program have stored, each with the reason.
    presumed: HashMap<Id, Text>,
    forks: Vec<branch::Fork>,
    stack: Vec<call::Activation>,
    functions: unreached::Functions,
    /// The objects around the part of an argument that is being described.
    enclosing: Vec<Id>,
    scopes_made: u64,
    depth: u32,
}

impl<'s, 'a> Machine<'s, 'a> {
    pub fn new(sources: &'s mut Sources<'a>, lessons: Lessons) -> Self {
        let mut heap = heap::Heap::new();
        let hooks = heap.add(heap::Kind::Plain, None);
        Self {
            sources,
            lessons,
            wants_restart: false,
            heap,
            holes: Default::default(),
            recording: Default::default(),
            circumstances: Default::default(),
            jobs: Default::default(),
            realms: Vec::new(),
            realm: 0,
            at: None,
            hooks,
            libraries: IndexSet::new(),
            patterns: HashMap::default(),
            blobs: HashMap::default(),
            limitations: IndexSet::new(),
            journals: Vec::new(),
            presumed: HashMap::default(),
            forks: Vec::new(),
            stack: Vec::new(),
            functions: Default::default(),
            enclosing: Vec::new(),
            scopes_made: 0,
            depth: 0,
        }
    }

    /// Pays for memory, or for work that is in proportion to it.
    pub fn charge(&mut self, bytes: usize) {
        self.lessons.steps += (bytes / BYTES_PER_STEP) as u64;
    }

    /// Takes one step, and one level of the stack.
    #[inline]
    pub fn nested<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.lessons.steps += 1;
        if self.lessons.steps > MAX_STEPS || self.depth >= MAX_EVALUATION_DEPTH {
            return Err(self.exhausted());
        }
        self.depth += 1;
        let result = evaluate(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn exhausted(&mut self) -> Exit {
        if self.lessons.steps > MAX_STEPS {
            self.stop("MAX_STEPS", MAX_STEPS)
        } else {
            self.stop("MAX_EVALUATION_DEPTH", MAX_EVALUATION_DEPTH.into())
        }
    }

    pub fn stop(&mut self, limit: &str, amount: u64) -> Exit {
        let place = self.place();
        self.limitations
            .insert(format!("{place}The analysis stops at {limit} ({amount}), so later calls are missing."));
        Exit::Stop
    }

    /// Notes a limit that costs one value.
    pub fn beyond(&mut self, limit: &str, amount: usize) -> Value {
        self.note_here(&format!("A value is taken as unknown, because it exceeds {limit} ({amount})."));
        Value::unknown(format!("it exceeds {limit}"))
    }

    /// Asks for another attempt, in which what is at this place runs once.
    fn restart_without(&mut self, at: Location) -> Flow<()> {
        self.wants_restart = self.lessons.endless.insert(at) && self.lessons.may_restart;
        if self.wants_restart { Err(Exit::Stop) } else { Ok(()) }
    }

    pub fn note(&mut self, limitation: String) {
        if self.limitations.len() < MAX_LIMITATIONS {
            self.limitations.insert(limitation);
        } else {
            self.limitations.insert(format!("There are more limitations than MAX_LIMITATIONS ({MAX_LIMITATIONS})."));
        }
    }

    pub fn note_here(&mut self, limitation: &str) {
        self.note(self.place() + limitation);
    }

    fn place(&self) -> String {
        self.at.map_or_else(String::new, |at| self.sources.describe(at) + ": ")
    }

    /// Calls a function of the prelude.
    pub fn hook(&mut self, name: &str, arguments: &[Value]) -> Flow {
        let function = self.get(&self.hooks.into(), name)?;
        self.call(&function, Value::Undefined, arguments)
    }
}
