//! The app that stands in for a shader on its own.

use std::sync::Arc;

use unlower_calls::{CallList, Data};
use unlower_webgpu::{
    App, Binding, Buffer, BufferRange, Dispatch, Event, Pipeline, Resource, ShaderText, Stage, Upload,
};
use unlower_wgsl::Shader;

/// An app that runs each compute entry point of the shader once, on buffers of its own.
pub(crate) fn app(source: &str) -> App {
    let (shader, mut app) = (Shader::parse(source), App::of(CallList::default()));
    for (index, entry) in
        shader.entry_points.iter().enumerate().filter(|(_, entry)| entry.stage == unlower_wgsl::Stage::Compute)
    {
        let mut bindings = Vec::new();
        for used in &entry.resources {
            let variable = &shader[used.global];
            let resource = Resource::Buffer(BufferRange { buffer: app.buffers.len(), offset: Some(0), size: None });
            app.buffers.push(Buffer {
                call: 0,
                id: unlower_calls::ObjectId(0),
                label: None,
                device: None,
                size: None,
                usage: None,
            });
            app.timeline.push(Event::Upload(app.uploads.len()));
            app.uploads.push(Upload {
                call: 0,
                destination: resource.clone(),
                data: Arc::new(Data::default()),
                consumers: Vec::new(),
            });
            bindings.push(Binding {
                group: variable.group.unwrap_or(0),
                binding: variable.binding.unwrap_or(0),
                resource,
                variable: Some((0, used.global)),
                access: None,
                layout_access: None,
                reads: used.read,
                writes: used.written,
                version: Default::default(),
            });
        }
        let stage = Stage {
            name: "compute",
            shader: Some(0),
            entry_point: Some(entry.name.as_str().into()),
            entry: Some(index),
            constants: Some(Vec::new()),
        };
        let pipeline = Some(app.pipelines.len());
        app.timeline.push(Event::Dispatch(app.dispatches.len()));
        app.dispatches.push(Dispatch {
            call: 0,
            pass: None,
            pipeline,
            workgroups: [None; 3],
            indirect: None,
            bindings,
        });
        app.pipelines.push(Pipeline {
            call: 0,
            label: None,
            device: None,
            has_auto_layout: true,
            layouts: None,
            stages: vec![stage],
            workgroup_size: None,
            render: None,
        });
    }
    app.shaders.push(ShaderText { call: None, site: None, label: None, device: None, shader, holes: Vec::new() });
    app
}
