/*
 * Lets a recorder go on from the state in which its folder ends. It stands between the source and
 * the monitor, and holds the first readings back until they show whether the fabric is the same.
 * It also passes on what --forget has asked and what --verify has proved.
 */
#pragma once

#include "app/monitor/judgement.h"
#include "core/model/fabric.h"
#include "store/recording/archive_writer.h"

struct resumer_request {
    const char *folder;
    struct fabric *fabric;       /* empty */
    struct judgement *judgement; /* for the old state; it must outlive the fabric's second sweep */
    struct archive_writer *writer;
    struct sink sink;       /* gives a reading to those two */
    struct run_setup setup; /* without its `clock_shift` */
    micros steady, wall;    /* the source's clock and the time of day, read together */
};

struct resumer;

struct resumer *resumer_open(const struct resumer_request *request);
/* The source is to send its readings here. */
struct sink resumer_sink(struct resumer *resumer);
/* The resumer may be NULL. */
void resumer_close(struct resumer *resumer);
