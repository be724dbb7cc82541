/** applyd for Spring Boot: an {@link io.applyd.ApplydClient} bean, its properties, and a health check. */
package io.applyd.spring;
