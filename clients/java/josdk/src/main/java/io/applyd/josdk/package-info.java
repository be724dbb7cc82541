/** applyd for the Java Operator SDK. Start at {@link io.applyd.josdk.ApplydReconciler}. */
package io.applyd.josdk;
