/**
 * Server-side apply for Kubernetes operators, through the applyd sidecar. Start at {@link io.applyd.ApplydClient}.
 *
 * <p>Wherever a method takes an object, it takes any of these:
 * <ul>
 *   <li>YAML or JSON text, which is sent as it is;
 *   <li>a {@code Map}, or a class from {@code applyd generate}, which keep their nulls;
 *   <li>a model that the client's {@link io.applyd.Serializer} knows, which loses its nulls.
 * </ul>
 */
package io.applyd;
