#include <glib-unix.h>
#include <gtk/gtk.h>
#include <sys/eventfd.h>

// libdispatch exports these two for Foundation's run loop, but declares them in no installed header.
int _dispatch_get_main_queue_port_4CF(void);
void _dispatch_main_queue_callback_4CF(void *unused);
