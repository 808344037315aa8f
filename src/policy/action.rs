//! The kinds of change that a freeze can block.

use serde::Serialize;

#[derive(
    Clone,
    Copy,
    Debug,
    Eq,
    Ord,
    PartialEq,
    PartialOrd,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[cfg_attr(feature = "controller", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    /// Installing, upgrading or removing packages
    Packages,
    /// Rebooting or shutting down
    Reboot,
    /// Any other change, which only a freeze with no `only` blocks
    Other,
}

impl Action {
    /// An empty list stands for every action.
    pub fn overlap(some: &[Self], others: &[Self]) -> bool {
        some.is_empty() || others.is_empty() || some.iter().any(|action| others.contains(action))
    }

    /// Reads a freeze's `only`, such as `packages, reboot`.
    pub fn read_list(text: &str) -> Result<Vec<Self>, String> {
        let mut actions = Vec::new();
        let is_separator = |character: char| character.is_whitespace() || ",;[]\"'".contains(character);
        for word in text.split(is_separator).filter(|word| !word.is_empty()) {
            let action = match word.to_lowercase().as_str() {
                "packages" | "package" => Self::Packages,
                "reboot" | "reboots" => Self::Reboot,
                _ => return Err("the actions are `packages` and `reboot`".into()),
            };
            if !actions.contains(&action) {
                actions.push(action);
            }
        }
        Ok(actions)
    }
}
