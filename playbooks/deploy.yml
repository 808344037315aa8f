---
# Copies facts to each host, owned by root, with the execute bit on programs alone.
# It removes nothing, so a freeze written at the console stays unless you deploy that name.
#
# factsd_source  the absolute path of a directory of *.fact files on the controller
- name: Deploy local facts
  hosts: "{{ factsd_hosts | default('all') }}"
  gather_facts: false
  become: true
  vars:
    facts_directory: "{{ factsd_fact_path | default('/etc/ansible/facts.d') }}"
    sources: "{{ query('ansible.builtin.fileglob', factsd_source ~ '/*.fact') | sort }}"
  tasks:
    - name: Check that there is something to deploy
      ansible.builtin.assert:
        that: sources | length > 0
        fail_msg: "{{ factsd_source }} holds no *.fact file"
        quiet: true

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
      vars:
        # The file lookup decrypts a vaulted script, but cannot take a binary.
        is_compiled: "{{ lookup('ansible.builtin.pipe', 'od -An -N4 -tx1 ' ~ item | quote) | trim == '7f 45 4c 46' }}"
