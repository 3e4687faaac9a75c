/* What a device's own health data says of a port: its bit errors, its module, its PCIe link. */
#pragma once

#include "core/model/fabric.h"

/* The ratios of a device that lacks a counter are NaN. */
struct phy_rates port_phy(const struct port *port);
/* Whether the link sends again what FEC could not mend. */
bool port_uses_plr(const struct port *port);
/* The ratio past which a link is failing; NaN for the raw one, which has none. */
double ber_limit(const struct port *port, enum ber ber);

/* The lanes of its module that the link uses. */
int port_module_lanes(const struct port *port);

/* A reading of a module that is outside the module's own limits. */
struct module_fault {
    enum attribute attribute; /* 0 if there is none */
    float value, limit;
};
struct module_fault port_module_fault(const struct port *port);
/* "lane 2 RX power -9.2 dBm (low limit -6)" */
struct text module_fault_text(const struct module_fault *fault);

/* All zeros if it is not known. The links of a card that has several are added up. */
struct pcie {
    float speed, max_speed; /* GT/s; the best is what both the adapter and its slot can do */
    uint8_t width, max_width;
};
struct pcie node_pcie(const struct node *node);
bool pcie_is_degraded(const struct pcie *pcie);
/* 0 for a speed that is none. */
int pcie_generation(double speed);
double pcie_gbps(const struct pcie *pcie);
/* "x8 of x16", "Gen4 of Gen5", or both; or just "Gen5 x16". */
struct text pcie_text(const struct pcie *pcie);

/* The version is empty if it is not known. */
struct text node_firmware(const struct node *node);
/* Whether the version of each of its chips is known. */
bool chassis_has_firmware(const struct node *node);
/* A finding about a whole node stands on a switch's port 0, or else its first link; or NULL. */
const struct port *node_finding_port(const struct node *node);

/* As on the front panel, "1/4/1"; empty where the model is not known. */
struct text port_panel_label(const struct port *port);
/* For a technician: "leaf02/7 (panel 1/4/1)". */
struct text port_place_text(const struct port *port);
/* " (serial MT2233)", as either end has it; empty if neither does. */
struct text cable_serial_text(const struct port *port);
