---
# Copies facts to each host, owned by root, with the execute bit on programs alone.
# It removes nothing, and passes over a file of the host's that holds a freeze.
#
# factsd_source  the absolute path of a directory of *.fact files on the controller
- name: Deploy local facts
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  become: true
  vars:
    facts_directory: "{{ factsd_fact_path | default('/etc/ansible/facts.d', true) }}"
    sources: "{{ query('ansible.builtin.fileglob', factsd_source ~ '/*.fact') | sort }}"
    own_freezes: "{{ found_freezes.exemptions | selectattr('source', '==', 'host') | list }}"
    coming_blackouts: "{{ own_freezes | selectattr('ends_by_itself') | selectattr('state', '==', 'scheduled') | list }}"
    frozen_files: "{{ own_freezes | reject('in', coming_blackouts) | map(attribute='path') | map('basename') | list }}"
  tasks:
    - name: Check that there is something to deploy
      ansible.builtin.assert:
        that: sources | length > 0
        fail_msg: "{{ factsd_source }} holds no *.fact file"
        quiet: true

    - name: Look for the facts that hold a freeze
      factsd.core.freeze_guard:
        on_unknown: warn
      register: found_freezes

    - name: Say which facts are passed over
      ansible.builtin.debug:
        msg: "{{ item }} holds a freeze on this host, so it is passed over"
      loop: "{{ sources | map('basename') | select('in', frozen_files) | list }}"

    - name: Create the facts directory
      ansible.builtin.file:
        path: "{{ facts_directory }}"
        state: directory
        owner: root
        group: root
        mode: "0755"

    - name: Copy the facts
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: "{{ facts_directory }}/"
        owner: root
        group: root
        mode: "{{ '0755' if is_compiled or lookup('ansible.builtin.file', item) is match('#!') else '0644' }}"
      loop: "{{ sources }}"
      when: item | basename not in frozen_files
      vars:
        # The file lookup decrypts a vaulted script, but cannot take a binary.
        is_compiled: "{{ lookup('ansible.builtin.pipe', 'od -An -N4 -tx1 ' ~ item | quote) | trim == '7f 45 4c 46' }}"
