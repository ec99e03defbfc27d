//! Writes a model as Python.

use unlower_fuzz_core::{Array, Dtype, Model, Settings, dtype_name};

const DTYPES: [&str; 10] =
    ["float32", "float64", "float16", "bfloat16", "bool", "uint8", "int8", "int16", "int32", "int64"];

/// Whether most of PyTorch's ops take the type that NumPy calls `name`.
pub fn is_torch_dtype(name: &str) -> bool {
    DTYPES.contains(&name)
}

pub fn dtype_text(dtype: Dtype) -> String {
    format!("torch.{}", dtype_name(dtype))
}

pub fn float_text(number: f64) -> String {
    spelled(format!("{number:?}"))
}

fn spelled(number: String) -> String {
    match number.as_str() {
        "NaN" => "torch.nan".into(),
        "inf" | "-inf" => number.replace("inf", "torch.inf"),
        _ => number,
    }
}

pub fn bool_text(is_true: bool) -> &'static str {
    if is_true { "True" } else { "False" }
}

/// Element number `index`, as a Python number.
pub fn element_text(array: &Array, index: usize) -> String {
    match array.dtype() {
        Dtype::Bool => bool_text(array.bits(index) != 0).into(),
        _ => spelled(array.element_text(index)),
    }
}

/// An expression that makes the array.
pub fn tensor_text(array: &Array) -> String {
    let (shape, dtype) = (array.shape(), dtype_text(array.dtype()));
    if array.count() == 0 {
        return format!("torch.zeros({shape:?}, dtype={dtype})");
    }
    if array.is_uniform() {
        return format!("torch.full({shape:?}, {}, dtype={dtype})", element_text(array, 0));
    }
    let elements: Vec<String> = (0..array.count()).map(|index| element_text(array, index)).collect();
    let reshape = if shape.len() == 1 { String::new() } else { format!(".reshape({shape:?})") };
    format!("torch.tensor([{}], dtype={dtype}){reshape}", elements.join(", "))
}

/// A `torch.nn.Module`. All of its text is ours, or has been checked.
#[derive(Clone, Default)]
pub struct Module {
    pub inputs: Vec<(String, Array)>,
    /// Each is `self.NAME`.
    pub buffers: Vec<(String, Array)>,
    /// The body of `forward`, which ends by returning a sequence of tensors.
    pub lines: Vec<String>,
    pub settings: Settings,
}

impl Module {
    pub fn give(&mut self, results: &[String]) {
        self.lines.push(format!("return ({}{})", results.join(", "), if results.len() == 1 { "," } else { "" }));
    }

    pub fn model(&self) -> Model {
        let mut text =
            String::from("import torch\nimport torch.nn.functional as F\n\n\nclass Model(torch.nn.Module):\n");
        if !self.buffers.is_empty() {
            text += "    def __init__(self):\n        super().__init__()\n";
            for (name, array) in &self.buffers {
                text += &format!("        self.register_buffer(\"{name}\", {})\n", tensor_text(array));
            }
            text += "\n";
        }
        let arguments: String = self.inputs.iter().map(|(name, _)| format!(", {name}")).collect();
        text += &format!("    def forward(self{arguments}):\n");
        text.extend(self.lines.iter().map(|line| format!("        {line}\n")));
        Model { bytes: text.into_bytes(), inputs: self.inputs.clone(), settings: self.settings.clone() }
    }

    pub fn listing(&self) -> String {
        let inputs = self.inputs.iter().map(|(name, array)| format!("# {name}: {array}"));
        let buffers = self.buffers.iter().map(|(name, array)| format!("# self.{name}: {array}"));
        let settings = self.settings.iter().map(|(name, value)| format!("# {name}: {value}"));
        settings.chain(inputs).chain(buffers).chain(self.lines.iter().cloned()).map(|line| line + "\n").collect()
    }

    /// The functions and methods that it calls.
    pub fn ops(&self) -> Vec<String> {
        let name = |text: &str| {
            let stem = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            stem.ends_with('.').then(|| text[stem.len()..].to_owned())
        };
        let calls = self.lines.iter().flat_map(|line| line.split_inclusive('('));
        calls.filter_map(|text| name(text.strip_suffix('(')?)).collect()
    }
}
