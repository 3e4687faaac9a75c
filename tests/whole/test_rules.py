"""Files are judged by the same rules as a live fabric, and the screen shows what those find."""

from harness import Case, alarms, found

SWITCH, HOSTS = 0x100, range(1, 9)


class Rules(Case):
    def loads(self, counter, *readings):
        """Gives the options for one switch with eight hosts, and a file for each reading.

        A reading maps a GUID and a port to its total; all other ports have none.
        """
        topology = f'Switch\t36 "S-{SWITCH:016x}"\t\t# "leaf" enhanced port 0 lid 99 lmc 0\n'
        for host in HOSTS:
            topology += f'[{host}]\t"H-{host:016x}"[1]({host:x})\t\t# "h{host}" lid {host} 4xHDR\n'
        for host in HOSTS:
            topology += (f'\nCa\t1 "H-{host:016x}"\t\t# "h{host}"\n'
                         f'[1]({host:x})\t"S-{SWITCH:016x}"[{host}]\t\t'
                         f'# lid {host} lmc 0 "leaf" lid 99 4xHDR\n')
        options = ["--load", self.write("topology", topology)]
        ports = [(SWITCH, host) for host in HOSTS] + [(host, 1) for host in HOSTS]
        for number, totals in enumerate(readings):
            rows = f"timestamp,node_guid,port_num,{counter}\n"
            for guid, port in ports:
                rows += f"{1700000000 + number},{guid:#x},{port},{totals.get((guid, port), 0)}\n"
            options += ["--load", self.write(f"{number}.csv", rows)]
        return options

    def test_a_trickle_is_five_errors_on_a_link_between_two_files(self):
        first = {(SWITCH, 2): 3, (2, 1): 2}
        for second, wanted in (({(SWITCH, 2): 6, (2, 1): 4}, []),
                               ({(SWITCH, 2): 6, (2, 1): 5}, ["physical_errors"])):
            report = self.report(*self.loads("SymbolErrorCounter", {}, first, second))
            self.assertEqual(len(found(report, "physical_errors")), 2)
            self.assertEqual(alarms(report), wanted)

    def test_one_file_is_enough_to_note_old_link_downs(self):
        report = self.report(*self.loads("LinkDownedCounter", {(SWITCH, 2): 140, (2, 1): 140}))
        [note] = found(report, "link_flap")
        self.assertEqual(note["severity"], "info")
        self.assertIn("link-downs on record: LinkDownedCounter 140", note["text"])

    def test_the_map_draws_all_of_a_suspect_switch_as_at_fault(self):
        errors = {(host, 1): 900 for host in range(1, 6)}
        terminal = self.terminal(*self.loads("SymbolErrorCounter", {}, errors))
        terminal.sees(r"leaf +suspect switch +5 of 8 links bad")
        terminal.type("5")
        terminal.sees(r"h1 +[■#]{5}[·.]{3}", r"leaf +[■#]{8}")
