//! The exit codes, which mean the same for every command.

use crate::audit::summary::Summary;
use crate::policy::rule_name::Severity;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Exit {
    Clean = 0,
    Findings = 1,
    Failure = 2,
    Unseen = 3,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum FailOn {
    Error,
    #[default]
    Warning,
    Note,
    Never,
}

impl Exit {
    /// A finding outranks what could not be seen.
    pub fn new(has_findings: bool, has_unseen: bool) -> Self {
        if has_findings {
            Self::Findings
        } else if has_unseen {
            Self::Unseen
        } else {
            Self::Clean
        }
    }
}

impl FailOn {
    pub fn trips(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }

    pub fn exit(self, summary: &Summary) -> Exit {
        Exit::new(summary.worst().is_some_and(|worst| self.trips(worst)), !summary.unknown.is_empty())
    }
}
