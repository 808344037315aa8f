//! The programs whose facts can be read. Each is one descriptor.

pub mod ansible;
mod custom;
pub mod descriptor;
mod facter;
mod flat;
mod sysinspect;

use super::evidence::Dialect;

impl Dialect {
    pub fn descriptor(self) -> &'static descriptor::Descriptor {
        match self {
            Self::Ansible => &ansible::DESCRIPTOR,
            Self::Facter => &facter::DESCRIPTOR,
            Self::Sysinspect => &sysinspect::DESCRIPTOR,
        }
    }
}
