package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var groupVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}

// Page is the benchmark's custom resource.
type Page struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              PageSpec   `json:"spec"`
	Status            PageStatus `json:"status"`
}

// PageSpec is what the user asks for.
type PageSpec struct {
	HTML  string `json:"html"`
	Host  string `json:"host"`
	Image string `json:"image"`
}

// PageStatus is what the operator reports.
type PageStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PageList is a list of Pages.
type PageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Page `json:"items"`
}

func (page *Page) deepCopy() *Page {
	copied := *page
	page.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	copied.Status.Conditions = slices.Clone(page.Status.Conditions)
	return &copied
}

// DeepCopyObject implements runtime.Object.
func (page *Page) DeepCopyObject() runtime.Object {
	return page.deepCopy()
}

// DeepCopyObject implements runtime.Object.
func (list *PageList) DeepCopyObject() runtime.Object {
	copied := &PageList{TypeMeta: list.TypeMeta, ListMeta: *list.ListMeta.DeepCopy()}
	for index := range list.Items {
		copied.Items = append(copied.Items, *list.Items[index].deepCopy())
	}
	return copied
}
