package io.applyd;

import com.google.gson.JsonObject;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The official client's models leave apiVersion and kind null. Their class names tell all but the group. */
final class OfficialKinds {
  /** A name that two groups share has the group in front, as in CoreV1Event. */
  private static final Pattern CLASS_NAME = Pattern.compile("([A-Z][a-z]+)?(V\\d+(?:(?:alpha|beta)\\d+)?)(\\w+)");
  private static final Map<String, String> GROUPS = Stream.of(
      group("", "ConfigMap", "CoreEvent", "Endpoints", "LimitRange", "Namespace", "Node", "PersistentVolume",
          "PersistentVolumeClaim", "Pod", "PodTemplate", "ReplicationController", "ResourceQuota", "Secret",
          "Service", "ServiceAccount"),
      group("admissionregistration.k8s.io", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
          "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
          "ValidatingWebhookConfiguration"),
      group("apiextensions.k8s.io", "CustomResourceDefinition"),
      group("apiregistration.k8s.io", "APIService"),
      group("apps", "ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
      group("autoscaling", "HorizontalPodAutoscaler"),
      group("batch", "CronJob", "Job"),
      group("certificates.k8s.io", "CertificateSigningRequest", "ClusterTrustBundle", "PodCertificateRequest"),
      group("coordination.k8s.io", "Lease", "LeaseCandidate"),
      group("discovery.k8s.io", "EndpointSlice"),
      group("events.k8s.io", "EventsEvent"),
      group("flowcontrol.apiserver.k8s.io", "FlowSchema", "PriorityLevelConfiguration"),
      group("networking.k8s.io", "IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR"),
      group("node.k8s.io", "RuntimeClass"),
      group("policy", "PodDisruptionBudget"),
      group("rbac.authorization.k8s.io", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"),
      group("resource.k8s.io", "DeviceClass", "DeviceTaintRule", "ResourceClaim", "ResourceClaimTemplate",
          "ResourceResourceClaim", "ResourceSlice"),
      group("scheduling.k8s.io", "PriorityClass"),
      group("storage.k8s.io", "CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment",
          "VolumeAttributesClass"))
      .flatMap(kinds -> kinds)
      .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

  private OfficialKinds() {}

  static boolean isModel(Class<?> type) {
    return type.getPackageName().equals("io.kubernetes.client.openapi.models");
  }

  /** Sets what is unset. Any other class is left for applyd to refuse by name, if it lacks them. */
  static void fillIn(JsonObject object, Class<?> type) {
    Matcher name = CLASS_NAME.matcher(type.getSimpleName());
    if (!isModel(type) || !name.matches()) {
      return;
    }
    String kind = name.group(3);
    String group = GROUPS.get(name.group(1) == null ? kind : name.group(1) + kind);
    if (group != null) {
      String version = name.group(2).toLowerCase(Locale.ROOT);
      Json.putIfAbsent(object, "apiVersion", group.isEmpty() ? version : group + "/" + version);
      Json.putIfAbsent(object, "kind", kind);
    }
  }

  private static Stream<Map.Entry<String, String>> group(String group, String... kinds) {
    return Stream.of(kinds).map(kind -> Map.entry(kind, group));
  }
}
