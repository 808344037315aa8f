"""Prints what Ansible's own collector makes of each directory under the one given.

Run it with a Python that has ansible-core. A directory on which the collector crashes gives null.
"""

import json
import sys
from pathlib import Path

from ansible.module_utils import basic
from ansible.module_utils.facts.system.local import LocalFactCollector

basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = b'{"ANSIBLE_MODULE_ARGS": {}}', "legacy"
module = basic.AnsibleModule(argument_spec={"fact_path": {"type": "path"}})
module.warn = lambda *_, **__: None
results = {}
for directory in sorted(Path(sys.argv[1]).iterdir()):
    module.params["fact_path"] = str(directory)
    try:
        local = LocalFactCollector().collect(module)["local"]
        # The controller refuses text that is not Unicode.
        json.dumps(local, ensure_ascii=False).encode()
    except (TypeError, UnicodeEncodeError):
        local = None
    results[directory.name] = local
json.dump(results, sys.stdout)
