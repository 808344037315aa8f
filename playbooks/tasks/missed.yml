---
- name: Account for each host that was asked for
  vars:
    limits: "{{ (ansible_limit | default('', true)).split(',') | map('trim') | list }}"
    limit_files: "{{ limits | select('match', '@') | map('regex_replace', '^@') | map('realpath') | list }}"
    newline: "\n"
    in_files: "{{ query('ansible.builtin.file', *limit_files) | map('split', newline) | flatten | map('trim') | list }}"
    lines: "{{ in_files | select | reject('match', '[#!&~]') | reject('in', groups.all) | list }}"
    # Ansible takes a whole line of such a file for one name.
    unsplit: "{{ lines | reject('match', '^(?!.*,)' ~ name_pattern ~ '$') | list }}"
    patterns: "{{ [factsd_hosts | default([], true), limits] | flatten | join(',') }}"
    parts: "{{ patterns.split(',') | map('trim') | reject('match', '[@~]') | reject('in', groups.all) | join(' ') }}"
    # Spaces and colons also separate names, but not within a range such as [1:3].
    name_pattern: '(?:[^\s:\[]|\[[^]]*])+'
    unmatched: "{{ factsd_names.results | default([]) | reject('skipped') | map(attribute='item') | list }}"
    missed: "{{ groups.factsd_missed | default([]) | sort + unmatched }}"
  run_once: true  # noqa: run-once[task]
  block:
    # Ansible itself only warns of a name that is in no inventory.
    - name: Look for mistyped names
      ansible.builtin.debug:
        msg: No host matches {{ item }}
      loop: "{{ (parts | regex_findall(name_pattern) + lines) | reject('match', '[!&~]') | unique | list }}"
      when: >-
        item in unsplit
        or item != 'localhost' and item not in groups and query('inventory_hostnames', item) | length == 0
      register: factsd_names

    - name: List the hosts that were missed
      ansible.builtin.set_stats:
        data:
          factsd_missed: "{{ missed }}"
        aggregate: false

    - name: Fail if a host was missed, or none matched
      ansible.builtin.fail:
        msg: "{{ 'These hosts were not ' ~ factsd_done ~ ': ' ~ missed | join(', ') if missed else 'No host matches.' }}"
      when: missed | length > 0 or not ('factsd_changed' in groups or 'factsd_unchanged' in groups)
