import com.example.kube.ApplyConfiguration;
import com.example.kube.example_com_v1.Widget;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.ToNumberPolicy;
import com.google.gson.reflect.TypeToken;
import io.applyd.ApplydClient;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

final class Main {
  private static final Gson GSON =
      new GsonBuilder().serializeNulls().setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE).create();
  private static final TypeToken<Map<String, Object>> MANIFEST = new TypeToken<>() {};
  private static final Map<String, String> IRREGULAR = Map.of(
      "Service", "core_v1.Service",
      "CustomResourceDefinition", "apiextensions_v1.CustomResourceDefinition",
      "Object", "n3rd_party_example_com_v1alpha1.Object_");

  private Main() {}

  public static void main(String[] arguments) throws ReflectiveOperationException {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    String command = arguments[0];
    if (command.equals("examples")) {
      out.println(GSON.toJson(Examples.manifests()));
    } else if (arguments.length == 1) {
      for (String line : new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().toList()) {
        Map<String, Object> manifest = GSON.fromJson(line, MANIFEST);
        out.println(GSON.toJson(command.equals("describe") ? describe(manifest) : roundTrip(manifest)));
      }
    } else {
      try (ApplydClient client = ApplydClient.builder("operator").endpoint(arguments[1]).build()) {
        if (command.equals("mute")) {
          Examples.mute(client, arguments[2]);
        } else {
          Examples.addFinalizer(client, arguments[2]);
        }
      }
    }
  }

  private static String describe(Map<String, Object> manifest) {
    try {
      return Widget.fromManifest(manifest).toString();
    } catch (IllegalArgumentException refusal) {
      return refusal.getMessage();
    }
  }

  private static Map<String, Object> roundTrip(Map<String, Object> manifest) throws ReflectiveOperationException {
    Object kind = manifest.get("kind");
    String name = IRREGULAR.getOrDefault(kind, manifest.get("apiVersion").toString().replaceAll("\\W", "_") + "." + kind);
    Method fromManifest = Class.forName("com.example.kube." + name).getMethod("fromManifest", Map.class);
    ApplyConfiguration<?> typed = (ApplyConfiguration<?>) fromManifest.invoke(null, manifest);
    return Map.of("rebuilt", ((ApplyConfiguration<?>) rebuild(typed)).toManifest(), "kept", typed.toManifest());
  }

  private static Object rebuild(Object value) throws ReflectiveOperationException {
    if (value instanceof List<?> items) {
      List<Object> list = new ArrayList<>();
      for (Object item : items) {
        list.add(rebuild(item));
      }
      return list;
    }
    if (value instanceof Map<?, ?> entries) {
      Map<Object, Object> map = new LinkedHashMap<>();
      for (Map.Entry<?, ?> entry : entries.entrySet()) {
        map.put(entry.getKey(), rebuild(entry.getValue()));
      }
      return map;
    }
    if (!(value instanceof ApplyConfiguration)) {
      return value;
    }
    Object copy = value.getClass().getConstructor().newInstance();
    for (Method getter : value.getClass().getDeclaredMethods()) {
      if (getter.getName().startsWith("get")) {
        Method setter = value.getClass().getMethod("with" + getter.getName().substring(3), getter.getReturnType());
        setter.invoke(copy, rebuild(getIfItFits(getter, value)));
      }
    }
    return copy;
  }

  private static Object getIfItFits(Method getter, Object value) throws ReflectiveOperationException {
    try {
      return getter.invoke(value);
    } catch (InvocationTargetException failure) {
      if (failure.getCause().getMessage().endsWith("holds a value of another type")) {
        return null;
      }
      throw failure;
    }
  }
}
