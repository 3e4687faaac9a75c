/*
 * The last close of a umad device waits, past any signal, until its MADs have left the adapter. A
 * child process that holds the device a moment longer does that waiting in our place.
 */
#pragma once

/*
 * Starts such a child. The caller closes the devices, and then the result, which lets the child
 * go. The result is -1 if there is nothing to close.
 */
int deferred_close_begin(const int *devices, int count);
