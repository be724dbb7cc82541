/** What the client shares with its test support. It is no part of the API, and may change in any release. */
package io.applyd.internal;
