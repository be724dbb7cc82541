package io.applyd.spring;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code applyd}.
 *
 * @param fieldManager the name under which fields are owned. It has no default, since a change of it is a migration
 * @param endpoint the sidecar, as in {@link io.applyd.ApplydClient.Builder#endpoint}
 * @param spawn runs a private applyd, and ignores the endpoint
 * @param timeout how long a call may take, on top of its wait
 */
@ConfigurationProperties("applyd")
public record ApplydProperties(
    String fieldManager, @DefaultValue("") String endpoint, boolean spawn, @DefaultValue("60s") Duration timeout) {}
