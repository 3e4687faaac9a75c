/* Collects the fields that mlxlink or mstlink printed for each port, as text or as JSON. */
#pragma once

#include "probe/import/import.h"

enum mlxlink_field {
    MLX_STATE,
    MLX_PHYSICAL_STATE,
    MLX_SPEED,
    MLX_WIDTH,
    MLX_FEC,
    MLX_FIRMWARE,
    MLX_ENABLED_SPEEDS,
    MLX_CABLE_SPEEDS,
    MLX_STATUS,
    MLX_RECOMMENDATION,
    MLX_MINUTES,
    MLX_EFFECTIVE_ERRORS,
    MLX_SYMBOL_ERRORS,
    MLX_RAW_BER,
    MLX_EFFECTIVE_BER,
    MLX_SYMBOL_BER,
    MLX_LINK_DOWNS,
    MLX_RECOVERIES,
    MLX_VENDOR,
    MLX_PART,
    MLX_SERIAL,
    MLX_CABLE_TYPE,
    MLX_TECHNOLOGY,
    MLX_LENGTH,
    MLX_TEMPERATURE,
    MLX_VOLTAGE,
    MLX_RX_POWER,
    MLX_TX_POWER,
    MLX_PCIE_PLACE,
    MLX_PCIE_SPEED,
    MLX_PCIE_WIDTH,
    MLX_FIELD_COUNT
};

enum { MLX_VALUE_SIZE = 160, MLX_NAME_SIZE = 48 };

/* A text is empty where nothing, or N/A, was printed. */
struct mlxlink_port {
    char device[MLX_NAME_SIZE], label[MLX_NAME_SIZE]; /* as the command's -d and -p had them */
    char values[MLX_FIELD_COUNT][MLX_VALUE_SIZE];
    uint64_t printed; /* a bit for each field */
};

typedef void mlxlink_taker(void *context, struct mlxlink_port *port);

bool mlxlink_recognises(char *line, long number);
/* Hands over each port of the file. */
void mlxlink_collect(struct import *import, mlxlink_taker *take, void *context);
