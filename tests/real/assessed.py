"""A quarter with every kind of host that an assessor meets, with its policy and its tickets."""

import json
from datetime import UTC, datetime, timedelta

from programs import write
from quarter import DAY, Quarter, iso

AUDIT = ["audit", "surveys", "--tickets", "tickets.csv"]


class Assessed(Quarter):
    def host(self, number):
        host = super().host(number)
        match number % 40:
            case 8:  # Only the calendar freezes it.
                host.groups.append("shop")
            case 9:  # Thawed, and then retired.
                self.freeze(host, self.within(1), self.within(3), 60)
                host.removed_from = self.weeks[-4]
            case 10:
                host.held_from = self.weeks[0] - 100 * DAY
            case 11:  # Its ticket has been closed, and its owner approved it.
                freeze = self.freeze(host, self.within(-3), None, 60)
                freeze.approver = freeze.owner
            case 12:  # Never reached.
                host.down_from = self.weeks[0]
            case 13:  # Overridden today.
                self.freeze(host, self.within(-3), None, 60)
        return host

    def write(self, work):
        super().write(work / "surveys")
        write(work / "factsd.yml", 'hierarchy: ["groups/%{groups}"]\ndatadir: data\nmax_override: 2d\n')
        entry = {"reason": "sale", "ticket": "CAL-7", "starts": iso(self.weeks[-2]), "expires": "2099-01-01"}
        write(work / "data/groups/shop.json", {"calendar": [entry]})
        freezes = [freeze for host in self.hosts for freeze in host.freezes]
        rows = [f"{freeze.ticket},{'Closed' if freeze.approver else 'Implement'}\n" for freeze in freezes]
        write(work / "tickets.csv", "Number,State\nINC0000001,Resolved\nOPS-12,Open\n" + "".join(rows))

        newest = max((work / "surveys").iterdir())
        now = datetime.now(UTC)
        terms = {"ticket": "INC0000777", "reason": "hotfix", "user": "oncall", "since": iso(self.weeks[-1])}
        terms["expires"] = iso(now + timedelta(hours=2))
        lines = [json.loads(line) for line in newest.read_text().splitlines()]
        for line in lines[2:]:
            if int(line["host"][1:]) % 40 == 13:
                line["evidence"]["directories"][0]["override"] = json.dumps(
                    {"factsd_override": 1, "override": terms}
                )
        write(newest, "".join(json.dumps(line) + "\n" for line in lines))
