//! The copies that `host_setup` leaves on a host, so that the veto knows what only the controller knows: the
//! host's policy, and the inventory's freezes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::arguments::Arguments;
use crate::facts::dialect::ansible;
use crate::facts::evidence::Dialect;
use crate::freeze::recognise::Found;
use crate::freeze::recognise::inventory::{Inventory, Variables};
use crate::freeze::recognise::record::Source;
use crate::parse::secret;
use crate::parse::value::Node;
use crate::policy::find::ON_HOST as POLICY_PATH;
use crate::policy::hierarchy::Policies;
use crate::policy::settings::Policy;
use crate::sys::read;

const INVENTORY_PATH: &str = "/etc/factsd/inventory.json";
const VERSION: u32 = 1;

/// What the two files should hold.
pub struct HostCopy {
    pub policy: Value,
    pub inventory: InventoryCopy,
}

/// The groups and variables that declare a host's freezes.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct InventoryCopy {
    factsd_inventory: u32,
    pub groups: Vec<String>,
    variables: Map<String, Value>,
    /// The inventory's `factsd_fact_path`, so that a freeze at the console goes where the veto looks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fact_path: Vec<PathBuf>,
}

impl HostCopy {
    pub fn wanted_by(arguments: &Arguments) -> Result<Self> {
        let groups = arguments.inventory()?.1;
        let variables = arguments.node("_ansible_factsd_variables").cloned().map(masked_variables);
        let variables = variables.unwrap_or_default();
        let mut fact_path = arguments.fact_paths(Dialect::Ansible)?;
        let is_of_ansible = arguments.choice::<Dialect>("dialect")?.unwrap_or_default() == Dialect::Ansible;
        if !is_of_ansible || fact_path == [Path::new(ansible::DIRECTORY)] {
            fact_path.clear();
        }
        let whole = InventoryCopy { groups, variables, fact_path, ..InventoryCopy::default() };
        Ok(Self {
            policy: arguments.node("policy").map_or_else(|| Map::new().into(), Node::to_serde),
            inventory: whole.reduced_to_its_freezes(&arguments.policy()?),
        })
    }

    /// The paths of this machine's copies that differ from what the arguments call for.
    pub fn outdated(arguments: &Arguments) -> Result<Vec<String>> {
        if !is_set_up() {
            return Ok(Vec::new());
        }
        let wanted = Self::wanted_by(arguments)?;
        let policy =
            read::named(POLICY_PATH.as_ref()).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let paths = [
            (policy != Some(wanted.policy)).then_some(POLICY_PATH),
            (InventoryCopy::installed().ok() != Some(wanted.inventory)).then_some(INVENTORY_PATH),
        ];
        Ok(paths.into_iter().flatten().map(String::from).collect())
    }
}

impl Default for InventoryCopy {
    fn default() -> Self {
        Self { factsd_inventory: VERSION, groups: Vec::new(), variables: Map::new(), fact_path: Vec::new() }
    }
}

impl InventoryCopy {
    /// The groups given with `--scope` and, for this machine's own facts or policy, the installed copy.
    pub fn in_use_with(policies: &Policies, directories: &[PathBuf]) -> Result<Self> {
        let is_this_host = policies.is_the_hosts_copy() || directories == own_directories();
        let mut copy = if is_this_host { Self::installed()? } else { Self::default() };
        copy.groups.splice(..0, policies.given_groups().iter().cloned());
        Ok(copy)
    }

    pub fn variables(&self) -> Option<Variables> {
        (!self.variables.is_empty()).then(|| Variables::All(Value::Object(self.variables.clone()).into()))
    }

    fn installed() -> Result<Self> {
        if !Path::new(INVENTORY_PATH).try_exists()? {
            return Ok(Self::default());
        }
        let copy: Self = serde_json::from_slice(&read::named(INVENTORY_PATH.as_ref())?)
            .with_context(|| format!("{INVENTORY_PATH} is damaged; run factsd.core.host_setup again"))?;
        if copy.factsd_inventory > VERSION {
            bail!("{INVENTORY_PATH} has format {}, which needs a newer factsd", copy.factsd_inventory);
        }
        Ok(copy)
    }

    /// Whatever changes no freeze is left out, so that the copy is not outdated by it, and shows it to nobody.
    fn reduced_to_its_freezes(mut self, policy: &Policy) -> Self {
        let declared = self.declarations(policy);
        for group in self.groups.clone() {
            let mut smaller = self.clone();
            smaller.groups.retain(|other| *other != group);
            if smaller.declarations(policy) == declared {
                self = smaller;
            }
        }
        for name in self.variables.clone().keys() {
            let mut smaller = self.clone();
            smaller.variables.retain(|other, _| other != name);
            if smaller.declarations(policy) == declared {
                self = smaller;
            }
        }
        self.groups.sort();
        self
    }

    /// Its freezes and its doubts, in a form that can be compared.
    fn declarations(&self, policy: &Policy) -> Vec<String> {
        let mut found = Found::new(Source::Inventory, policy);
        Inventory { variables: self.variables().as_ref(), groups: &self.groups }.recognise(&mut found);
        let freezes = found.records.iter().map(|record| format!("{} {:?}", record.key, record.fields));
        freezes.chain(found.doubts.iter().map(|doubt| doubt.message())).collect()
    }
}

/// Whether `host_setup` has run on this machine.
pub fn is_set_up() -> bool {
    [POLICY_PATH, INVENTORY_PATH].iter().any(|path| Path::new(path).exists())
}

/// Where this machine's Ansible facts are. The last directory is the one whose files win.
pub fn own_directories() -> Vec<PathBuf> {
    let given = InventoryCopy::installed().unwrap_or_default().fact_path;
    if given.is_empty() { vec![ansible::DIRECTORY.into()] } else { given }
}

/// Each variable was asked for as a mark or as a field of one, so only what is inside it can be a secret.
pub fn masked_variables(variables: Node) -> Map<String, Value> {
    let mut masked = Map::new();
    for mut entry in variables.into_entries() {
        secret::mask_within(&mut entry.node);
        masked.insert(entry.key.into(), entry.node.to_serde());
    }
    masked
}
