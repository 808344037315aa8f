---
- name: Show each host's local facts
  hosts: all
  gather_facts: false
  tasks:
    - name: Gather them with factsd  # noqa: fqcn[action]
      # The short name also finds the plain binary in library/.
      local_facts:
        fact_path: "{{ factsd_fact_path | default(omit) }}"

    - name: Print them
      ansible.builtin.debug:
        var: ansible_local
