//! What each buffer and texture holds at each moment.

mod tree;

use std::ops::Range;

use self::tree::{Forest, Root};
use crate::limits::{MAX_COPY_DEPTH, MAX_SPANS};
use crate::{Resource, TextureView};

/// Where bytes come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Nothing has written them, or a clear has.
    Zero,
    /// An upload.
    Upload(usize),
    /// A dispatch, which need not have written all that it could.
    Dispatch {
        /// The dispatch.
        dispatch: usize,
        /// An index into its `bindings`.
        binding: u32,
    },
    /// A draw.
    Draw(usize),
    /// The clearing of an attachment by this pass.
    Pass(usize),
    /// Queries, or what is not known.
    #[default]
    Unknown,
}

/// Bytes with one origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// From the start of the range that was asked about.
    pub offset: u64,
    /// In bytes. It reaches to the end of all addresses if no size is known.
    pub size: u64,
    /// Who wrote them.
    pub origin: Origin,
    /// Their offset in the upload's data or in the writer's binding; `None` if that, or the write itself, is not certain.
    pub from: Option<u64>,
}

/// A range of a buffer, or a part of a texture, at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Version {
    root: Root,
    start: u64,
    end: u64,
    /// Whether `start` is the known offset of bytes.
    is_exact: bool,
    latest: Origin,
}

impl Version {
    /// The latest write that overlaps the range. Copies are followed.
    pub fn written_by(&self) -> Origin {
        self.latest
    }

    /// The first bytes, if it is known where they are.
    pub(crate) fn first(&self, length: u64) -> Option<Self> {
        let end = self.end.min(self.start.saturating_add(length));
        (self.is_exact && end != u64::MAX).then_some(Self { end, ..*self })
    }

    /// The part at `offset`; all of it if that is not known.
    fn part(&self, offset: Option<u64>, size: u64) -> Self {
        let Some(offset) = offset.filter(|_| self.is_exact) else { return Self { is_exact: false, ..*self } };
        let start = self.start.saturating_add(offset);
        Self { start, end: start.saturating_add(size), ..*self }
    }
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Origin(Origin),
    Copy(Version),
}

#[derive(Debug)]
struct Write {
    range: Range<u64>,
    source: Source,
    /// The offset in the source of the range's first byte.
    from: Option<u64>,
}

impl Write {
    fn offset_of(&self, address: u64) -> Option<u64> {
        self.from?.checked_add(address - self.range.start)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Memory {
    forest: Forest,
    writes: Vec<Write>,
    buffers: Vec<Root>,
    textures: Vec<Root>,
}

/// A texture's addresses count layers within mip levels.
fn addresses(view: &TextureView) -> Range<u64> {
    let address = |level: u16, layer: u16| u64::from(level) << 16 | u64::from(layer);
    address(view.mip_levels.start, view.layers.start)..address(view.mip_levels.end.saturating_sub(1), view.layers.end)
}

impl Memory {
    fn locate(&mut self, resource: &Resource) -> Option<(&mut Root, Range<u64>, bool)> {
        let (roots, index, range, is_exact) = match resource {
            Resource::Buffer(range) => {
                let end = range.offset.zip(range.size).map_or(u64::MAX, |(offset, size)| offset.saturating_add(size));
                (&mut self.buffers, range.buffer, range.offset.unwrap_or(0)..end, range.offset.is_some())
            }
            Resource::Texture(view) => (&mut self.textures, view.texture, addresses(view), false),
            Resource::Sampler(_) | Resource::Unknown => return None,
        };
        if roots.len() <= index {
            roots.resize(index + 1, Root::default());
        }
        Some((&mut roots[index], range, is_exact))
    }

    /// What the resource holds now.
    pub fn read(&mut self, resource: &Resource) -> Version {
        let Some((&mut root, range, is_exact)) = self.locate(resource) else { return Version::default() };
        let version = Version { root, start: range.start, end: range.end, is_exact, latest: Origin::Unknown };
        Version { latest: self.latest(version), ..version }
    }

    pub fn write(&mut self, resource: &Resource, origin: Origin, is_certain: bool) {
        self.put(resource, Source::Origin(origin), is_certain.then_some(0));
    }

    pub fn copy(&mut self, source: &Version, destination: &Resource, is_certain: bool) {
        let mut pieces = Vec::new();
        let range = source.start..source.end;
        self.forest.pieces(source.root, &range, 2, &mut pieces);
        let is_exact = is_certain && source.is_exact;
        // A copy of one piece takes over that piece's source, which keeps chains of copies short.
        let (source, from) = match &pieces[..] {
            [] => (Source::Origin(source.latest), is_exact.then_some(0)),
            [(piece, write)] if *piece == range => {
                let write = &self.writes[*write as usize];
                (write.source, write.offset_of(range.start).filter(|_| is_exact))
            }
            _ => (Source::Copy(*source), is_exact.then_some(0)),
        };
        self.put(destination, source, from);
    }

    fn put(&mut self, resource: &Resource, source: Source, from: Option<u64>) {
        let Some((&mut root, range, is_exact)) = self.locate(resource).filter(|place| !place.1.is_empty()) else {
            return;
        };
        let new = self.forest.assign(root, range.clone(), self.writes.len() as u32);
        self.writes.push(Write { range, source, from: from.filter(|_| is_exact) });
        if let Some((root, ..)) = self.locate(resource) {
            *root = new;
        }
    }

    fn latest(&self, mut version: Version) -> Origin {
        for _ in 0..MAX_COPY_DEPTH {
            let Some(write) = self.forest.latest(version.root, &(version.start..version.end)) else {
                return Origin::Zero;
            };
            let write = &self.writes[write as usize];
            let (start, end) = (write.range.start.max(version.start), write.range.end.min(version.end));
            match write.source {
                Source::Origin(origin) => return origin,
                Source::Copy(source) => version = source.part(write.offset_of(start), end.saturating_sub(start)),
            }
        }
        version.latest
    }

    pub fn contents(&self, version: &Version) -> Vec<Span> {
        self.first_contents(version, MAX_SPANS)
    }

    /// The same, in about `most` spans.
    pub fn first_contents(&self, version: &Version, mut most: usize) -> Vec<Span> {
        let mut spans = Vec::new();
        self.gather(version, 0, 0, &mut most, &mut spans);
        spans
    }

    fn gather(&self, version: &Version, offset: u64, depth: usize, budget: &mut usize, spans: &mut Vec<Span>) {
        let mut pieces = Vec::new();
        let most = if depth < MAX_COPY_DEPTH { *budget } else { 0 };
        self.forest.pieces(version.root, &(version.start..version.end), most, &mut pieces);
        *budget -= pieces.len();
        let rest = if pieces.len() < most { Origin::Zero } else { Origin::Unknown };
        let span = |range: Range<u64>, origin, from| Span {
            offset: offset.saturating_add(range.start - version.start),
            size: range.end - range.start,
            origin,
            from,
        };
        let mut next = version.start;
        for (range, write) in pieces {
            if next < range.start {
                spans.push(span(next..range.start, Origin::Zero, None));
            }
            next = range.end;
            let write = &self.writes[write as usize];
            let from = write.offset_of(range.start).filter(|_| version.is_exact);
            match write.source {
                Source::Copy(source) if from.is_some() => {
                    let whole = span(range, Origin::Unknown, None);
                    self.gather(&source.part(from, whole.size), whole.offset, depth + 1, budget, spans);
                }
                Source::Copy(Version { latest: Origin::Zero, .. }) | Source::Origin(Origin::Zero) if from.is_none() => {
                    spans.push(span(range, Origin::Unknown, None));
                }
                Source::Copy(Version { latest: origin, .. }) | Source::Origin(origin) => {
                    spans.push(span(range, origin, from));
                }
            }
        }
        if next < version.end {
            spans.push(span(next..version.end, rest, None));
        }
    }
}
