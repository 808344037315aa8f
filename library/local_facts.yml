---
DOCUMENTATION:
  module: local_facts
  short_description: Gather ansible_local, fast and with no Python
  author: The factsd maintainers
  description:
    - Returns the same values as the C(local) subset of M(ansible.builtin.setup).
    - Scripts run in parallel, each with a time limit.
  options:
    fact_path:
      description:
        - The facts directory, or a list of them. A later one overrides an earlier one, file by file.
        - The default is the play's C(fact_path), then the variable C(factsd_fact_path), then C(/etc/ansible/facts.d).
      type: raw
    filter:
      description: As in M(ansible.builtin.setup).
      type: list
      elements: str
    gather_subset:
      description: As in M(ansible.builtin.setup), but only C(local) is ever gathered.
      type: list
      elements: str
    gather_timeout:
      description: Accepted, and as in M(ansible.builtin.setup) not applied to local facts. See O(timeout).
      type: int
    on_error:
      description:
        - V(stock) warns where M(ansible.builtin.setup) warns, and fails where it would fail or hang.
        - V(fail) fails on both. V(warn) gives an error string and a warning for both.
        - Also the variable C(factsd_on_error).
      type: str
      choices: [stock, fail, warn]
      default: stock
    audit:
      description: Also return RV(findings).
      type: bool
      default: false
    custom_dir:
      description: Directories of Ruby custom facts, which the host's own Facter resolves. For O(dialect=facter).
      type: list
      elements: path
    dialect:
      description: Whose facts to read. Also the variable C(factsd_dialect).
      type: str
      choices: [ansible, facter, sysinspect]
      default: ansible
    timeout:
      description: How long each script may run, in seconds or like C(2m). Also the variable C(factsd_timeout).
      type: raw
      default: 60s
    jobs:
      description: How many scripts run at a time. Also the variable C(factsd_jobs).
      type: int
      default: 8
    max_size:
      description: The most that a file or a script's output may hold. Also the variable C(factsd_max_size).
      type: raw
      default: 16MiB
    max_total:
      description:
        - The most that all the facts may hold. Also the variable C(factsd_max_total).
        - The default is 32MiB, or twice a larger O(max_size).
      type: raw
    max_depth:
      description: How deeply a value may nest. Also the variable C(factsd_max_depth).
      type: int
      default: 200
    max_files:
      description: How many files a directory may hold. Also the variable C(factsd_max_files).
      type: int
      default: 10000
    config:
      description:
        - The policy file on the controller. Also the variable C(factsd_config).
        - The default is the nearest C(factsd.yml) above the working directory, then above the playbook.
        - Only the collection takes this. Give the plain binary in C(library/) a O(policy).
      type: path
    policy:
      description: Settings as in C(factsd.yml). Each overrides the policy file's.
      type: dict
    max_age:
      description: How old an exemption may be, such as C(30d), whatever the policy says.
      type: str
  attributes:
    check_mode:
      description: Runs in check mode, and changes no fact there.
      support: full
    diff_mode:
      description: Shows what it changes.
      support: none

EXAMPLES: |
  - name: Gather local facts, and stop on any that is broken
    factsd.core.local_facts:
      on_error: fail

RETURN:
  ansible_facts:
    description: C(ansible_local), or C(factsd_facter) or C(factsd_sysinspect) for those dialects.
    returned: success
    type: dict
  findings:
    description: As in C(factsd audit --format json).
    returned: when O(audit=true)
    type: list
