//! A WebGPU app as a diagram: JavaScript arrays, the versions of buffers and textures, and the work between them.

mod bytes;
mod code;
mod flow;
mod kernels;
mod memory;
mod outline;
mod panels;
mod problems;
mod shaders;
mod steps;

use hashbrown::HashMap;
use unlower_lift::Basis;
use unlower_view::{Graph, Kind, Node, NodeId, Page, Section, SectionId};
use unlower_webgpu::App;

use self::kernels::Kernels;
use self::problems::Problems;
use super::panels::fields;
use super::{Viewer, file_name, opening, words};
use crate::Error;
use crate::analysis::on_large_stack;
use crate::report::grouped;
use crate::webgpu::words::{grid, known};
use crate::webgpu::{Format, WebGpuAnalysis};

/// The pipeline and, where kernels are recognised, the network that they compute.
pub(super) fn app_page(analysis: &WebGpuAnalysis) -> Result<Page, Error> {
    let name = analysis.path.as_deref().and_then(|path| file_name(&path.canonicalize().ok()?));
    let mut viewer = Viewer::new(name.as_deref().unwrap_or("WebGPU"), None)?;
    let pipeline = on_large_stack(|| Diagram::new(analysis, &mut viewer.page).draw(analysis));
    let mut operators = analysis.recognition().into_iter().flat_map(|recognition| &recognition.operators);
    let is_verified = operators.any(|operator| operator.basis == Basis::Verified);
    let Some(network) = analysis.network().filter(|_| is_verified) else {
        return viewer.add(pipeline).map(|()| viewer.page);
    };
    viewer.add(Graph { title: "Pipeline".into(), subtitle: "what the GPU is asked to do".into(), ..pipeline })?;
    let network = on_large_stack(|| viewer.module(&network.reading, &network.options));
    viewer.add(Graph { title: "Network".into(), subtitle: "what its kernels compute".into(), ..network })?;
    Ok(viewer.page)
}

/// The pipeline's graph in the making.
struct Diagram<'a> {
    app: &'a App,
    kernels: Kernels<'a>,
    problems: Problems<'a>,
    page: &'a mut Page,
    graph: Graph,
    /// By shader and entry point.
    listings: HashMap<(usize, Option<usize>), SectionId>,
}

impl<'a> Diagram<'a> {
    fn new(analysis: &'a WebGpuAnalysis, page: &'a mut Page) -> Self {
        let graph = Graph { minor_name: Some("Buffers"), ..Graph::default() };
        let (kernels, problems) = (Kernels::of(analysis.recognition()), Problems::of(analysis));
        Self { app: &analysis.app, kernels, problems, page, graph, listings: HashMap::new() }
    }

    fn draw(mut self, analysis: &WebGpuAnalysis) -> Graph {
        let (units, limitation) = flow::follow(&mut self);
        self.outline(units);
        self.idle_shaders(matches!(analysis.format, Format::Shader));
        let panel = self.overview(analysis, limitation);
        let mut graph = self.graph;
        if graph.nodes.iter().any(|node| !node.measures.is_empty()) {
            graph.metrics = words::metrics().into_iter().filter(|metric| metric.unit.is_some()).collect();
        }
        // The first view is chosen for a group, which is there only for that.
        let top = NodeId(graph.nodes.len() as u32);
        graph.nodes.iter_mut().for_each(|node| node.parent = node.parent.or(Some(top)));
        graph.add(Node::new(None, Kind::Group, "no WebGPU calls are found"));
        opening::choose(&mut graph, top);
        graph.nodes.truncate(top.index().max(1));
        graph.nodes.iter_mut().for_each(|node| node.parent = node.parent.filter(|&parent| parent != top));
        Graph { panel, ..graph }
    }

    /// A section of the rows that have something to say.
    fn fields<'b>(&mut self, heading: &str, rows: impl IntoIterator<Item = (&'b str, String)>) -> Option<SectionId> {
        let rows: Vec<_> = rows.into_iter().filter(|row| !row.1.is_empty()).collect();
        (!rows.is_empty()).then(|| self.page.section(heading, &fields(rows)))
    }

    fn table(&mut self, heading: &str, head: &[&str], rows: Vec<Vec<String>>) -> Option<SectionId> {
        let head = head.iter().map(|&name| name.to_owned()).collect();
        (!rows.is_empty()).then(|| self.page.section(heading, &Section::Table { head, rows }))
    }

    fn overview(&mut self, analysis: &WebGpuAnalysis, limitation: Option<String>) -> Vec<SectionId> {
        let app = self.app;
        let origin = match &analysis.format {
            Format::Shader => "a shader".to_owned(),
            Format::Source => "the source, which was not run".to_owned(),
            Format::Capture(origin) => format!("a run in {}", origin.browser),
            Format::Library(_) => "a TVM library".to_owned(),
        };
        let counts = [
            ("shaders", app.shaders.len()),
            ("pipelines", app.pipelines.len()),
            ("buffers", app.buffers.len()),
            ("textures", app.textures.len()),
            ("uploads", app.uploads.len()),
            ("passes", app.passes.len()),
            ("dispatches", app.dispatches.len()),
            ("draws", app.draws.len()),
            ("readbacks", app.readbacks.len()),
        ];
        let counts = counts.into_iter().filter(|row| row.1 > 0).map(|(name, count)| (name, grouped(count)));
        let rows = [("read from", origin), ("libraries", app.list.libraries.join(", "))];
        let mut panel = Vec::from_iter(self.fields("", rows.into_iter().chain(counts)));
        panel.extend(self.all_problems());
        let notes: Vec<String> = analysis.limitations().iter().cloned().chain(limitation).collect();
        panel.extend((!notes.is_empty()).then(|| self.page.section("Limitations", &Section::Notes(notes))));
        panel
    }
}

/// Nothing if there is none.
fn text(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
