//! The rules and severities that a policy can name.

use serde::Serialize;

/// In alphabetical order, which is the order of every summary.
#[derive(
    Clone,
    Copy,
    Debug,
    Eq,
    Hash,
    Ord,
    PartialEq,
    PartialOrd,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RuleName {
    ApprovedLate,
    ChangedWhileFrozen,
    CommentAsFact,
    DriftedFile,
    DuplicateKey,
    EmptyFact,
    ErasesFacts,
    ExecutableBackup,
    ExpiredFreeze,
    ExpiredIgnore,
    ExpiringFreeze,
    FailOpenGuard,
    FreezeTooLong,
    FutureSince,
    HyphenatedKey,
    IgnoredFile,
    IncompleteFreeze,
    IniSurprise,
    InvalidExpiry,
    MissingExecuteBit,
    NeverClear,
    NotRunnable,
    NotWorldReadable,
    OutdatedHostPolicy,
    OverriddenFact,
    OverriddenFreeze,
    PossibleMark,
    ReadBeforeGather,
    RenewedFreeze,
    SchemaViolation,
    ScriptFailed,
    ScriptTimeout,
    SelfApproved,
    ShadowedKey,
    SlowScript,
    StaleFreeze,
    StaleHold,
    StringBoolean,
    StringCondition,
    TemplateSyntax,
    TicketClosed,
    TicketEndsEarlier,
    TicketUnapproved,
    TicketUnknown,
    TicketWrongHost,
    TypeMismatch,
    UnclearFlag,
    UnguardedChange,
    UnknownFact,
    UnmanagedFile,
    UnownedFile,
    Unparsable,
    UnpatchedHost,
    UnreachableFact,
    Unreadable,
    UnsafeName,
    UnusedGuard,
    UnusedIgnore,
    WritableByOthers,
    WrongFactPath,
    WrongOwner,
}

#[derive(
    Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl RuleName {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl Severity {
    pub const WORST_FIRST: [Self; 3] = [Self::Error, Self::Warning, Self::Note];

    pub fn name(self) -> &'static str {
        self.into()
    }
}
