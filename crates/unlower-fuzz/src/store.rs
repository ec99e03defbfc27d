//! A campaign's database. Each test is a row, and a test's row and what it found are committed together.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cause::Cause;
use crate::error::At;
use crate::identity::Identity;
use crate::row::{Outcome, Row};
use crate::summary::{Finding, SCHEMA, Summary};
use crate::{Error, Result};

/// The database's name in a campaign's folder.
pub const DATABASE: &str = "campaign.sqlite";
/// Of a campaign's folder, as SQLite's `user_version`. It covers the tables and the JSON in them. Every later release
/// must read this one, which `crates/unlower/tests/released` holds.
const VERSION: u32 = 1;
const TABLES: &str = "
    CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE tests (
        number INTEGER PRIMARY KEY, lane TEXT NOT NULL, position INTEGER NOT NULL, digest INTEGER NOT NULL,
        is_repeat INTEGER NOT NULL, outcome TEXT NOT NULL, detail TEXT NOT NULL, finding TEXT,
        ops TEXT NOT NULL, features TEXT NOT NULL, recipes TEXT NOT NULL, passes TEXT NOT NULL, keepsake BLOB);
    CREATE TABLE causes (number INTEGER PRIMARY KEY, lane TEXT NOT NULL, json TEXT NOT NULL);
    CREATE TABLE findings (number INTEGER PRIMARY KEY, json TEXT NOT NULL);";

/// What becomes of the failures that a cause explains.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub cause: Cause,
    pub format: String,
    pub outcome: Outcome,
    /// The finding's id, or the excuse.
    pub name: String,
}

pub(crate) struct Store {
    connection: Connection,
    _lock: Option<File>,
}

impl Store {
    /// For a campaign to write. A transaction is always open.
    pub fn create(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).at(folder)?;
        let (path, lock_path) = (folder.join(DATABASE), folder.join("lock"));
        if !path.exists() && fs::read_dir(folder).at(folder)?.flatten().any(|entry| entry.path() != lock_path) {
            return Err(Error::Arguments(format!("{} is neither empty nor a campaign", folder.display())));
        }
        let lock = File::create(&lock_path).at(&lock_path)?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::Arguments(format!("another campaign is running in {}", folder.display())));
        }
        let connection = Connection::open(path)?;
        // A commit waits for those who are reading.
        connection.busy_timeout(Duration::from_secs(600))?;
        let store = Self::begin(connection, Some(lock), folder)?;
        if store.version()? == 0 {
            store.connection.execute_batch(&format!("{TABLES} PRAGMA user_version = {VERSION};"))?;
        }
        Ok(store)
    }

    /// To read one state of it, even while its campaign runs. That campaign waits until this is dropped.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(DATABASE);
        fs::metadata(&path).at(&path)?;
        // Writable if it can be, so that SQLite can undo what a killed campaign left half written.
        Self::begin(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, None, folder)
    }

    fn begin(connection: Connection, lock: Option<File>, folder: &Path) -> Result<Self> {
        connection.execute_batch("BEGIN")?;
        let store = Self { connection, _lock: lock };
        match store.version()? {
            ..=VERSION => Ok(store),
            version => Err(Error::Storage(format!(
                "the campaign in {} has format {version}, which needs a newer unlower",
                folder.display()
            ))),
        }
    }

    /// Zero until it has tables.
    fn version(&self) -> Result<u32> {
        Ok(self.connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    pub fn commit(&self) -> Result<()> {
        Ok(self.connection.execute_batch("COMMIT; BEGIN")?)
    }

    fn fact<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let query = self.connection.query_row("SELECT json FROM facts WHERE name = ?", [name], |row| row.get(0));
        Ok(query.optional()?.map(|json: String| serde_json::from_str(&json)).transpose()?)
    }

    /// `None` until the campaign has begun.
    pub fn identity(&self) -> Result<Option<Identity>> {
        if self.version()? == 0 { Ok(None) } else { self.fact("identity") }
    }

    pub fn set_fact(&self, name: &str, fact: &impl Serialize) -> Result<()> {
        self.connection.execute("REPLACE INTO facts VALUES (?, ?)", [name, &serde_json::to_string(fact)?])?;
        Ok(())
    }

    pub fn add_row(&self, row: &Row) -> Result<()> {
        let mut insert = self.connection.prepare_cached("INSERT INTO tests VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?)")?;
        insert.execute(params![
            row.lane,
            row.position,
            row.digest.cast_signed(),
            row.is_repeat,
            serde_json::to_value(row.outcome)?.as_str(),
            row.detail,
            row.finding,
            serde_json::to_string(&row.ops)?,
            serde_json::to_string(&row.features)?,
            serde_json::to_string(&row.recipes)?,
            serde_json::to_string(&row.passes)?,
            row.keepsake,
        ])?;
        Ok(())
    }

    pub fn add_ruling(&self, lane: &str, ruling: &Ruling) -> Result<()> {
        self.connection.execute("INSERT INTO causes VALUES (NULL, ?, ?)", [lane, &serde_json::to_string(ruling)?])?;
        Ok(())
    }

    pub fn add_finding(&self, finding: &Finding) -> Result<()> {
        self.connection.execute("INSERT INTO findings VALUES (NULL, ?)", [serde_json::to_string(finding)?])?;
        Ok(())
    }

    fn records<T: DeserializeOwned>(&self, table: &str) -> Result<Vec<T>> {
        let mut query = self.connection.prepare(&format!("SELECT json FROM {table} ORDER BY number"))?;
        query.query_map([], |row| row.get::<_, String>(0))?.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
    }

    pub fn rulings(&self) -> Result<Vec<Ruling>> {
        self.records("causes")
    }

    /// The summary, from all the rows, each of which `visit` then gets.
    pub fn summary(&self, mut visit: impl FnMut(Row)) -> Result<Summary> {
        let identity = self.identity()?.ok_or_else(|| Error::Storage("the campaign has not begun".into()))?;
        let mut summary = Summary {
            schema: SCHEMA.into(),
            target: identity.target,
            seed: identity.seed,
            seconds: self.fact("seconds")?.unwrap_or_default(),
            findings: self.records("findings")?,
            limitations: self.fact("limitations")?.unwrap_or_default(),
            ..Summary::default()
        };
        let mut query = self.connection.prepare("SELECT * FROM tests ORDER BY number")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let text = |name| row.get::<_, String>(name);
            let row = Row {
                lane: text("lane")?,
                position: row.get("position")?,
                digest: row.get::<_, i64>("digest")?.cast_unsigned(),
                is_repeat: row.get("is_repeat")?,
                outcome: serde_json::from_value(text("outcome")?.into())?,
                detail: text("detail")?,
                finding: row.get("finding")?,
                ops: serde_json::from_str(&text("ops")?)?,
                features: serde_json::from_str(&text("features")?)?,
                recipes: serde_json::from_str(&text("recipes")?)?,
                passes: serde_json::from_str(&text("passes")?)?,
                keepsake: row.get("keepsake")?,
            };
            row.count_in(&mut summary);
            visit(row);
        }
        Ok(summary)
    }
}
