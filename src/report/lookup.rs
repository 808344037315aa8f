//! How a setting's value was arrived at.

use crate::policy::hierarchy::{Level, LevelState};
use crate::policy::lookup::Lookup;
use crate::policy::merge::Merge;

pub fn explanation(lookup: &Lookup) -> Vec<String> {
    let setting = &lookup.setting;
    let mut lines = vec![format!("Looking up `{setting}`, with merge `{}`:", lookup.merge)];
    let mut is_decided = false;
    for level in &lookup.levels {
        lines.push(format!("  {}", describe(level, setting, is_decided)));
        let has_it = level.layer().is_some_and(|layer| layer.root.get(setting).is_some());
        is_decided |= has_it && lookup.merge == Merge::First;
    }
    if let Some(default) = &lookup.default {
        lines.push(format!("  the default: {}", default.to_json()));
    }
    lines
}

fn describe(Level { template, state }: &Level, setting: &str, is_decided: bool) -> String {
    let layer = match state {
        LevelState::Skipped(why) => return format!("{template}: skipped, since {why}"),
        LevelState::NoFile(path) => return format!("{template}: no file {}", path.display()),
        LevelState::Found(layer) => layer,
    };
    let path = layer.path.display().to_string();
    let place = if path == *template { path } else { format!("{template}: {path}") };
    match layer.root.get(setting) {
        Some(value) if is_decided => format!("{place} has {}, which is overridden", value.to_json()),
        Some(value) => format!("{place} has {}", value.to_json()),
        None => format!("{place} has no such key"),
    }
}
