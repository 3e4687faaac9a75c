"""The units and signs in which ibdiagnet prints a module's readings."""

from harness import FIXTURES, Case, alarms, found, port

SOUND = {
    "Vendor": "Some Optics", "SN": "SO0001", "Type": "850 nm VCSEL", "Temperature": "50C",
    "AlarmTemperatureHighThresh": "80C", "AlarmTemperatureLowThresh": "-5C",
    "Supply Voltage Reporting": "3300000uV", "AlarmVoltageHighThresh": "3630000uV",
    "AlarmVoltageLowThresh": "2970000uV", "RX1 Power": "1.585 mW, 2.000 dBm",
    "RXPowerHighThresh": "4", "RXPowerLowThresh": "65530",
    "TX1 Power": "inf mW, 65534.000 dBm", "TXPowerHighThresh": "4", "TXPowerLowThresh": "65532",
}
MICROWATTS = {"RXPowerHighThresh": "3467", "RXPowerLowThresh": "100"}
GUID = "0x0002c90000000100"


class Modules(Case):
    def printed(self, changes):
        text = f"Port=1 Lid=0x0001 GUID={GUID} Port Name=edge1/U1/P1\n" + "".join(
            f"{name}: {value}\n" for name, value in {**SOUND, **changes}.items())
        return self.report("--load", str(FIXTURES / "later.db_csv"),
                           "--load", self.write("module.cables", text))

    def in_section(self, changes):
        fields = {name.replace(" ", ""): value for name, value in {**SOUND, **changes}.items()}
        fields.update(TypeDesc=fields["Type"], Type="0")
        cells = ",".join(f'"{value}"' for value in fields.values())
        text = (f"\nSTART_CABLE_INFO\nNodeGuid,PortGuid,PortNum,{','.join(fields)}\n"
                f"{GUID},{GUID},1,{cells}\nEND_CABLE_INFO\n")
        whole = (FIXTURES / "later.db_csv").read_text() + text
        return self.report("--load", self.write("whole.db_csv", whole))

    def test_light_is_read_in_any_unit_and_no_light_is_not_measured(self):
        for text, limits, dbm in (
                ("inf mW, 65535.000 dBm", {}, -1), ("-3.5 dBm", {}, -3.5), ("0.501 mW", {}, -3),
                ("65533", {}, -3), ("501", MICROWATTS, -3),
                ("0.501 mW, -3.000 dBm", MICROWATTS, -3),
                ("0.000 mW, -inf dBm", {}, None), ("0.000 mW, -999.999 dBm", MICROWATTS, None),
                ("65496", {}, None), ("0", MICROWATTS, None), ("N/A", {}, None), ("0.5", {}, None)):
            with self.subTest(text):
                report = self.printed({"RX1 Power": text, **limits})
                cable = port(report, "edge1")["cable"]
                self.assertEqual((cable["rx_power_dbm"] or [None])[0], dbm)
                self.assertEqual(cable["tx_power_dbm"][0], -2)
                self.assertFalse({"cable_alarm", "not_judged"} & set(alarms(report)))

    def test_readings_past_their_limits_are_found_in_both_files(self):
        for changes, words in (
                ({"RX1 Power": "65527"}, "RX power -9 dBm (low limit -6)"),
                ({"RX1 Power": "0.050 mW, -13.010 dBm", **MICROWATTS}, "(low limit -10)"),
                ({"Temperature": "-8C"}, "temperature -8 C (low limit -5)"),
                ({"Temperature": "85C", "AlarmTemperatureLowThresh": "251C"}, "(high limit 80)"),
                ({"Supply Voltage Reporting": "2900 mV"}, "2.9 V (low limit 2.97)")):
            for read in (self.printed, self.in_section):
                with self.subTest(words, read=read.__name__):
                    self.assertIn(words, found(read(changes), "cable_alarm")[0]["text"])
        self.assertFalse(found(self.in_section({"Temperature": "65535C"}), "cable_alarm"))

    def test_a_reading_that_cannot_be_read_is_said(self):
        self.assertIn("not_judged", alarms(self.printed({"Temperature": "hot"})))
