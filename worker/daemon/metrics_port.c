#include "daemon/metrics_port.h"

#include "output/output.h"

/* Closes the old port first, since the new address may overlap it. */
static bool move(bs_monitor *monitor, const char *address, bs_error *err)
{
    bs_error ignored;

    bs_http_close(monitor->http);
    monitor->http = bs_http_open(address, monitor->sampler, err);
    if (!monitor->http) {
        if (monitor->address.size > 0)
            monitor->http = bs_http_open(monitor->address.data, monitor->sampler, &ignored);
        if (monitor->http)
            bs_error_prefix(err, "staying on %s", monitor->address.data);
        return false;
    }
    bs_buffer_clear(&monitor->address);
    bs_buffer_printf(&monitor->address, "%s", address);
    bs_log(BS_INFO, NULL, "serving /metrics and /healthz on %s", address);
    return true;
}

bool bs_monitor_serve(bs_monitor *monitor, const bs_config *config, bs_error *err)
{
    if (!config->listen) {
        bs_monitor_close(monitor);
        return true;
    }
    if (monitor->sampler)
        bs_sampler_switch(monitor->sampler, config);
    else if (!(monitor->sampler = bs_sampler_new(config, err)))
        return false;
    return (monitor->http && strcmp(bs_buffer_text(&monitor->address), config->listen) == 0)
           || move(monitor, config->listen, err);
}

void bs_monitor_close(bs_monitor *monitor)
{
    bs_http_close(monitor->http);
    bs_sampler_free(monitor->sampler);
    bs_buffer_free(&monitor->address);
    *monitor = (bs_monitor){0};
}
