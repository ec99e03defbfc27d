//! Attributes that spread work over devices: shardings and replica groups.

use unlower_decode::Result;
use unlower_ir::AttrId;

use crate::graph::Graph;
use crate::limits::NESTING;
use crate::scanner::Scanner;

/// The parts of a sharding. A later one replaces an earlier one of its name.
type Parts = Vec<(&'static str, AttrId)>;

impl Graph {
    fn record_of(&mut self, parts: Parts) -> AttrId {
        let mut entries = parts.into_iter().map(|(name, value)| (self.context().symbol(name), value)).collect();
        self.dictionary(&mut entries)
    }

    fn parse_integers(&mut self, scanner: &mut Scanner<'_>, brackets: &[u8; 2]) -> Result<AttrId> {
        scanner.list(brackets, Scanner::integer).map(|values| self.context().integer_array(64, &values))
    }

    /// A record with a `kind`, or an array of those for a tuple.
    pub(super) fn parse_sharding(&mut self, scanner: &mut Scanner<'_>, depth: usize) -> Result<AttrId> {
        NESTING.check(depth, scanner.at)?;
        let mut inside = *scanner;
        inside.expect(b'{')?;
        if matches!(inside.peek(), b'{' | b'}') {
            let elements = scanner.list(b"{}", |scanner| self.parse_sharding(scanner, depth + 1))?;
            return Ok(self.context().array(elements));
        }
        *scanner = inside;
        let mut parts = Parts::new();
        while !scanner.eat(b'}') {
            self.parse_sharding_part(scanner, &mut parts)?;
            scanner.eat(b',');
        }
        Ok(self.record_of(parts))
    }

    fn parse_sharding_part(&mut self, scanner: &mut Scanner<'_>, parts: &mut Parts) -> Result<()> {
        if scanner.peek() == b'[' {
            let dimensions = scanner.list(b"[]", |scanner| self.parse_axes(scanner))?;
            parts.push(("dimensions", self.context().array(dimensions)));
            return Ok(());
        }
        let (word, has_value) = (scanner.word(), scanner.eat(b'='));
        let mut kind = None;
        let part = match (word, has_value) {
            (b"replicated" | b"maximal" | b"manual" | b"unknown" | b"unreduced", false) => {
                ("kind", self.context().string(word))
            }
            (b"device", true) => ("device", self.parse_plain(scanner, 0)?),
            (b"devices", true) => {
                kind = Some("tiled");
                parts.push(("tiles", self.parse_integers(scanner, b"[]")?));
                scanner.eat_text("<=");
                ("devices", self.parse_devices(scanner)?)
            }
            (b"last_tile_dim_replicate", false) => {
                let replicated = self.context().string("replicated");
                ("last_tile_dims", self.context().array([replicated]))
            }
            (b"last_tile_dims", true) => ("last_tile_dims", self.parse_plain(scanner, 0)?),
            (b"shard_as", false) => ("shard_as", self.parse_plain(scanner, 0)?),
            (b"shard_like", false) => ("shard_like", self.parse_plain(scanner, 0)?),
            (b"metadata", true) => ("metadata", self.parse_plain(scanner, 0)?),
            (b"mesh", false) => {
                kind = Some("named");
                ("mesh", self.parse_mesh(scanner)?)
            }
            (b"single_device" | b"maximal_mesh", false) => {
                kind = Some("maximal");
                scanner.expect_text("[device_id=")?;
                let device = self.parse_plain(scanner, 0)?;
                scanner.expect(b']').map(|()| ("device", device))?
            }
            (b"replicated", true) => ("replicated_axes", self.parse_axes(scanner)?),
            (b"manual", true) => ("manual_axes", self.parse_axes(scanner)?),
            (b"unreduced", true) => {
                if let reduction @ [_, ..] = scanner.word() {
                    parts.push(("reduction", self.context().string(reduction)));
                }
                ("unreduced_axes", self.parse_axes(scanner)?)
            }
            _ => return Err(scanner.expected("a part of a sharding")),
        };
        parts.extend(kind.map(|kind| ("kind", self.context().string(kind))).into_iter().chain([part]));
        Ok(())
    }

    /// `0,2,1,3`, or the same as `[2,2]T(1,0)`: the numbers from 0, reshaped and transposed. That is not expanded.
    fn parse_devices(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        if scanner.peek() != b'[' {
            return scanner.separated(b',', Scanner::integer).map(|devices| self.context().integer_array(64, &devices));
        }
        let reshape = scanner.list(b"[]", Scanner::integer)?;
        let transpose = if scanner.eat(b'T') {
            scanner.list(b"()", Scanner::integer)?
        } else {
            (0..reshape.len() as i64).collect()
        };
        let [reshape, transpose] = [reshape, transpose].map(|values| self.context().integer_array(64, &values));
        Ok(self.context().record([("reshape", reshape), ("transpose", transpose)]))
    }

    /// `['x'=2,'y'=2], device_ids=(0,2,1,3)`
    fn parse_mesh(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        let axes = scanner.list(b"[]", |scanner| {
            let name = self.parse_axis(scanner)?;
            scanner.expect(b'=')?;
            let size = self.parse_plain(scanner, 0)?;
            Ok(self.context().record([("name", name), ("size", size)]))
        })?;
        let mut parts = vec![("axes", self.context().array(axes))];
        if scanner.eat_device_ids() {
            scanner.expect(b'(')?;
            parts.push(("devices", self.parse_devices(scanner)?));
            scanner.expect(b')')?;
        }
        Ok(self.record_of(parts))
    }

    /// `{'x', 'y':(1)2, ?}`
    fn parse_axes(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        scanner.list(b"{}", |scanner| self.parse_axis(scanner)).map(|axes| self.context().array(axes))
    }

    fn parse_axis(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        let mut name = match scanner.peek() {
            b'\'' | b'"' => scanner.string()?.into_owned(),
            _ if scanner.eat(b'?') => b"?".to_vec(),
            _ => scanner.name("an axis")?.to_vec(),
        };
        if scanner.peek() == b':' {
            let start = scanner.at;
            scanner.skip_value()?;
            name.extend_from_slice(scanner.since(start));
        }
        Ok(self.context().string(name))
    }

    /// `{{0,1},{2,3}}`, `[2,2]<=[4]` or `mesh['x'=2,'y'=2] {'y'}`
    pub(super) fn parse_replica_groups(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        let parts = if scanner.eat_word("mesh") {
            vec![("mesh", self.parse_mesh(scanner)?), ("axes", self.parse_axes(scanner)?)]
        } else if scanner.peek() == b'[' {
            let shape = self.parse_integers(scanner, b"[]")?;
            scanner.expect_text("<=")?;
            vec![("shape", shape), ("devices", self.parse_devices(scanner)?)]
        } else {
            return self.parse_plain(scanner, 0);
        };
        Ok(self.record_of(parts))
    }

    /// `{kind="sharding", entry={replicated}, exit={maximal device=1}}`
    pub(super) fn parse_domain(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        let mut entries = scanner.list(b"{}", |scanner| {
            let name = scanner.name("a name")?;
            scanner.expect(b'=')?;
            let value = if name == b"kind" { self.parse_plain(scanner, 0)? } else { self.parse_sharding(scanner, 0)? };
            Ok((self.context().symbol(name), value))
        })?;
        Ok(self.dictionary(&mut entries))
    }
}

impl Scanner<'_> {
    /// A mesh may go on after a comma, where the next attribute would start.
    pub fn eat_device_ids(&mut self) -> bool {
        let mut ahead = *self;
        let is_next = ahead.eat(b',') && ahead.eat_word("device_ids") && ahead.eat(b'=');
        self.at = if is_next { ahead.at } else { self.at };
        is_next
    }
}
