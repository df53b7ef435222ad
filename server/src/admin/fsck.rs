//! `admin fsck`.

use pinion_cli::Context;
use pinion_engine::Checked;
use pinion_model::{
    Result,
    words::{count, size},
};

pub fn show(context: &Context, checked: &Checked) -> Result<()> {
    if !checked.faults.is_empty() {
        context.fail();
    }
    context.output.result(checked, |Checked { files, bytes, versions, pins, events, faults }| {
        let verdict = match &faults[..] {
            [] => "All is sound.".into(),
            _ => format!(
                "Found {}:\n  {}\nTo repair a file, push its version again. For any other fault, restore a backup.",
                count(faults.len(), "fault"),
                faults.join("\n  ")
            ),
        };
        let [files, versions, pins] = [count(files, "file"), count(versions, "version"), count(pins, "pin")];
        format!("Checked {files} ({}), {versions}, {pins} and {}. {verdict}", size(*bytes), count(events, "event"))
    })
}
