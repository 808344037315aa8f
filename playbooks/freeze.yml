---
# Freezes each host, or extends the freeze that it has under the ticket.
# An empty variable counts as not given, as a job template's form leaves one. A host that is down fails the run,
# and is named in the run's stats as `factsd_missed`.
#
# factsd_ticket, factsd_reason    required
# factsd_until or factsd_for      the last day, or a length such as 14d
# factsd_owner, factsd_approver, factsd_starts, factsd_only, factsd_during, factsd_except, factsd_replaces
#                                 as the module's arguments of those names
- name: Freeze the hosts
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  become: true
  tasks:
    - name: Check the settings  # noqa: run-once[task]
      ansible.builtin.assert:
        that:
          - factsd_ticket | default('') | string | trim | length > 0
          - factsd_reason | default('') | string | trim | length > 0
        fail_msg: Give factsd_ticket and factsd_reason
        quiet: true
      run_once: true

    - name: Freeze  # noqa: ignore-errors jinja[spacing]
      factsd.core.freeze:
        ticket: "{{ factsd_ticket | trim }}"
        reason: "{{ factsd_reason | trim }}"
        until: "{{ factsd_until | default(omit, true) }}"
        for: "{{ factsd_for | default(omit, true) }}"
        owner: "{{ factsd_owner | default(omit, true) }}"
        approver: "{{ factsd_approver | default(omit, true) }}"
        starts: "{{ factsd_starts | default(omit, true) }}"
        only: "{{ factsd_only | default(omit, true) }}"
        during: "{{ factsd_during | default(omit, true) }}"
        except: "{{ factsd_except | default(omit, true) }}"
        replaces: "{{ factsd_replaces | default(omit, true) }}"
      register: factsd_result
      ignore_errors: true
      ignore_unreachable: true

    - name: Note how it went
      ansible.builtin.import_tasks: tasks/outcome.yml

- name: Name the hosts that were not frozen
  hosts: localhost:all
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    factsd_done: frozen
  tasks:
    - name: Fail unless every host was reached
      ansible.builtin.import_tasks: tasks/missed.yml
