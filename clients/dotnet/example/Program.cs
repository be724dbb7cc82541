using Applyd.KubeOps;
using KubeOps.Operator;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;

var builder = Host.CreateApplicationBuilder(args);
builder.Services.AddApplyd(builder.Configuration.GetSection("Applyd"))
    .AddKubernetesOperator(settings => settings.AutoAttachFinalizers = false)
    .AddController<SiteController, Site>()
    .AddApplyd<Site>(new() { FieldManager = "site-operator" });
await builder.Build().RunAsync();
