#include "ui/views/indicators.h"

#include "core/model/health.h"
#include "core/model/rates.h"
#include "ui/format.h"

#include <math.h>

static bool bit_errors(const struct fabric *fabric, const struct port *port,
                       struct indicator *indicator)
{
    struct phy_rates phy = phy_rates(port->phy);
    if (!(phy.ratio[BER_SYMBOL] > 0) && !(phy.ratio[BER_EFFECTIVE] > 0))
        return false;
    bool reach_data =
        phy.ratio[BER_SYMBOL] > ber_limit(port, BER_SYMBOL) || !(phy.ratio[BER_EFFECTIVE] > 0);
    enum ber ber = reach_data ? BER_SYMBOL : BER_EFFECTIVE;
    *indicator =
        (struct indicator){reach_data ? "symbol bit-error ratio" : "effective bit-error ratio",
                           reach_data ? "symbol BER" : "effect. BER",
                           text_ratio(phy.ratio[ber]),
                           phy.ratio[ber] / ber_limit(port, ber),
                           phy.errors[ber],
                           port_attribute(port, PHY_RAW_ERRORS + ber),
                           port->alarms & FINDING_BIT(FINDING_BIT_ERRORS)};
    return true;
}

static double of_retry_limit(const struct fabric *fabric, double rate)
{
    return rate / fmax((double)fabric->policy->max_retransmission, 1);
}

static bool retries(const struct fabric *fabric, const struct port *port,
                    struct indicator *indicator)
{
    double rate = phy_rates(port->phy).retries_a_second;
    if (rate > 0)
        *indicator = (struct indicator){"retransmissions",
                                        "resends",
                                        format_rate(rate),
                                        of_retry_limit(fabric, rate),
                                        NAN,
                                        port_attribute(port, PLR_RETRIES),
                                        port->alarms & FINDING_BIT(FINDING_RETRANSMISSIONS)};
    return rate > 0;
}

static bool module(const struct fabric *fabric, const struct port *port,
                   struct indicator *indicator)
{
    if (!(port->alarms & FINDING_BIT(FINDING_CABLE_ALARM)))
        return false;
    struct module_fault fault = port_module_fault(port);
    const struct attribute_spec *spec = &attribute_specs[fault.attribute];
    *indicator = (struct indicator){spec->name,
                                    fault.attribute >= RX_POWER_0 ? "light" : "module",
                                    text_of("%.2g%s", fault.value, spec->unit),
                                    NAN,
                                    NAN,
                                    NAN,
                                    true};
    return fault.attribute;
}

static bool file_retries(const struct fabric *fabric, const struct port *port,
                         struct indicator *indicator)
{
    double rate = port->has_errors ? port_retransmission(port) : 0;
    if (rate > 0)
        *indicator = (struct indicator){attribute_specs[MAX_RETRANSMISSION].name,
                                        "Retransmit",
                                        format_rate(rate),
                                        of_retry_limit(fabric, rate),
                                        NAN,
                                        NAN,
                                        rate > (double)fabric->policy->max_retransmission};
    return rate > 0;
}

bool port_indicator(const struct fabric *fabric, const struct port *port, enum indicator_kind kind,
                    struct indicator *indicator)
{
    static bool (*const readers[INDICATOR_COUNT])(const struct fabric *, const struct port *,
                                                  struct indicator *) = {bit_errors, retries,
                                                                         module, file_retries};
    return readers[kind](fabric, port, indicator);
}
